import numpy as np
import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from hf_rove import RoveConfig, RoveModel
from hf_rove.evaluation.models import load_predictor

TEXTS = ["ab c", "abc abc b a cab", "", "c", "ab cc", "b " * 40]
TAGS = ["O", "B-X", "I-X"]


def build(folder, head, labels=("no", "yes")):
    vocab = {t: i for i, t in enumerate(["[PAD]", "[UNK]", "[CLS]", *"abc", "##a", "##b", "##c"])}
    backend = Tokenizer(models.WordPiece(vocab, unk_token="[UNK]"))
    backend.pre_tokenizer = pre_tokenizers.Whitespace()
    backend.post_processor = processors.TemplateProcessing("[CLS] $A", None, [("[CLS]", 2)])
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token="[PAD]", model_max_length=16
    )
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=9,
        hidden_size=8,
        num_hidden_layers=1,
        num_attention_heads=1,
        intermediate_size=8,
        max_position_embeddings=16,
        initializer_range=1.0,
        id2label=dict(enumerate(labels)),
    )
    model = getattr(transformers, f"Bert{head}")(config).eval()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model, tokenizer


def test_classes_match_the_stock_pipeline(tmp_path):
    model, tokenizer = build(tmp_path, "ForSequenceClassification")
    stock = transformers.pipeline("text-classification", model=model, tokenizer=tokenizer)
    expected = stock(TEXTS, top_k=None, truncation=True)
    for source in (tmp_path, stock):
        predictor = load_predictor(source, "classes")
        assert predictor.labels == ["no", "yes"]
        for ours, theirs in zip(predictor.predict(TEXTS), expected, strict=True):
            assert ours == pytest.approx({x["label"]: x["score"] for x in theirs}, abs=1e-5)


def test_vectors_are_the_mean_of_each_text_alone(tmp_path):
    model, tokenizer = build(tmp_path, "Model")
    states = [model(**tokenizer(t, truncation=True, return_tensors="pt"))[0] for t in TEXTS]
    expected = torch.cat([state.mean(1) for state in states]).detach()
    vectors = load_predictor(tmp_path, "vectors").predict(TEXTS)
    np.testing.assert_allclose(vectors, expected, atol=1e-4)


def test_a_word_takes_its_first_pieces_tag_and_long_rows_are_not_cut(tmp_path):
    model, tokenizer = build(tmp_path, "ForTokenClassification", TAGS)

    def alone(words):
        ids = tokenizer(words, is_split_into_words=True, return_tensors="pt")
        best = model(**ids).logits[0].argmax(-1)
        return [TAGS[best[ids.word_ids().index(i)]] for i in range(len(words))]

    short, window = ["abc", "b", "ca"], list("abcabccbacbaabb")
    tags = load_predictor(tmp_path, "entities").predict([short, [], window * 3, [" "]])
    assert tags == [alone(short), [], alone(window) * 3, ["O"]]
    assert len(set(tags[2])) > 1


def test_a_model_without_the_head_is_refused(tmp_path):
    build(tmp_path, "Model")
    with pytest.raises(ValueError, match="BertModel, which gives no classes"):
        load_predictor(tmp_path, "classes")
    config = transformers.AutoConfig.from_pretrained(tmp_path)
    config.architectures = None
    config.save_pretrained(tmp_path)
    with pytest.raises(ValueError, match="no weights for classifier.*random"):
        load_predictor(tmp_path, "classes")
    with pytest.raises(ValueError, match="cannot load this model"):
        load_predictor(tmp_path / "absent", "classes")


def test_a_rove_checkpoint_gives_its_own_sentence_vectors(tmp_path):
    model = RoveModel(RoveConfig()).eval()
    model.save_pretrained(tmp_path)
    for source in (tmp_path, model):
        vectors = load_predictor(source, "vectors").predict(TEXTS)
        np.testing.assert_allclose(vectors, model.encode(TEXTS), atol=1e-2)

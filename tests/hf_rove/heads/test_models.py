"""The task models under transformers' own tools."""

import numpy as np
import pytest
import torch
import transformers
from datasets import Dataset
from torch.nn import functional as F
from transformers import Trainer, TrainingArguments, pipeline

from hf_rove import RoveForSequenceClassification, RoveForTokenClassification, RoveTokenizer
from hf_rove.texts import Texts
from hf_rove.words.splitting import split_words, word_spans

TAGS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
TOKENIZER = RoveTokenizer()


def fit(model, rows, collator, folder):
    arguments = TrainingArguments(
        folder, num_train_epochs=5, learning_rate=1e-2, report_to="none", use_cpu=True
    )
    trainer = Trainer(model, arguments, collator, rows, processing_class=TOKENIZER)
    trainer.train()
    trainer.save_model(folder)
    return str(folder)


def test_the_stock_trainer_teaches_a_classifier(checkpoint, tickets, tmp_path):
    rows = Dataset.from_list(tickets).class_encode_column("label")
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        checkpoint, id2label=dict(enumerate(rows.features["label"].names))
    )
    rows = rows.map(lambda row: TOKENIZER(row["text"]))
    classify = pipeline("text-classification", fit(model, rows, None, tmp_path / "out"))
    answers = classify(["my invoce please", "check the parcle", "a crsh today"], batch_size=2)
    assert [answer["label"] for answer in answers] == ["billing", "shipping", "bug"]


def test_the_stock_trainer_teaches_a_tagger(checkpoint, trips, tmp_path):
    def tokenize(row):
        encoding = TOKENIZER(row["tokens"], is_split_into_words=True)
        words = encoding.word_ids()
        encoding["labels"] = [
            -100 if word in (None, before) else TAGS.index(row["tags"][word])
            for before, word in zip([None, *words], words, strict=False)
        ]
        return encoding

    model = transformers.AutoModelForTokenClassification.from_pretrained(
        checkpoint, id2label=dict(enumerate(TAGS))
    )
    collator = transformers.DataCollatorForTokenClassification(TOKENIZER)
    folder = fit(model, Dataset.from_list(trips).map(tokenize), collator, tmp_path / "out")
    found = pipeline("ner", folder, aggregation_strategy="simple")("Boris Petrov visited New York")
    assert [(e["entity_group"], e["word"]) for e in found] == [
        ("PER", "Boris Petrov"),
        ("LOC", "New York"),
    ]


@pytest.mark.parametrize("strategy", ["simple", "first", "average", "max"])
def test_the_pipeline_gives_the_crfs_best_path(build, tickets, strategy):
    model = build(RoveForTokenClassification, id2label=dict(enumerate(TAGS)))
    torch.nn.init.normal_(model.crf.transitions)
    torch.nn.init.normal_(model.classifier.weight, std=0.5)
    tag = pipeline("ner", model, tokenizer=TOKENIZER, aggregation_strategy=strategy)
    for text in [row["text"] + ", Zoë's  e-mail" for row in tickets[:30]]:
        words, spans = Texts.of([split_words(text)]), word_spans(text)
        path = model.crf.entities(model.decode(model.logits(words), words.starts))
        expected = [(spans[a][0], spans[b - 1][1], k) for a, b, k, _ in zip(*path, strict=True)]
        assert [(e["start"], e["end"], e["entity_group"]) for e in tag(text)] == expected


def test_a_hole_in_the_mask_is_a_word_left_out(build):
    model = build(RoveForTokenClassification, id2label=dict(enumerate(TAGS)))
    holed, short = (TOKENIZER(text, return_tensors="pt") for text in ("a b c", "a c"))
    holed["attention_mask"][0, 2] = 0
    got = model(**holed, labels=torch.tensor([[-100, 1, 4, 2, -100]]))
    expected = model(**short, labels=torch.tensor([[-100, 1, 2, -100]]))
    torch.testing.assert_close(got.loss, expected.loss)
    torch.testing.assert_close(got.logits[:, [1, 3]], expected.logits[:, 1:3])


@pytest.mark.parametrize(
    ("n_labels", "labels", "loss"),
    [
        (3, [2, 0], F.cross_entropy),
        (3, [[1.0, 0, 1], [0, 0, 0]], F.binary_cross_entropy_with_logits),
        (1, [[0.5], [4.0]], F.mse_loss),
    ],
)
def test_each_problem_gets_its_loss(build, n_labels, labels, loss):
    model, labels = build(RoveForSequenceClassification, num_labels=n_labels), torch.tensor(labels)
    output = model(**TOKENIZER(["my invoce", ""], padding=True, return_tensors="pt"), labels=labels)
    torch.testing.assert_close(output.loss, loss(output.logits, labels))


def test_a_pair_is_ordered_and_free_of_its_batch(build):
    model = build(RoveForSequenceClassification)

    def logits(*rows):
        return model(**TOKENIZER(list(rows), padding=True, return_tensors="pt")).logits.detach()

    together = logits(("my invoce", "a crash"), ("a crash", "my invoce"), ("", "x"))
    torch.testing.assert_close(together[:1], logits(("my invoce", "a crash")))
    assert not np.allclose(together[0], together[1], atol=1e-4)

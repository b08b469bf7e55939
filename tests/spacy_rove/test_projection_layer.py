import pytest
import spacy

TOK2VEC = {"@architectures": "rove.Tok2Vec.v1", "width": 16, "settings": {"n_buckets": 64}}
STOCK = {
    "@architectures": "spacy.HashEmbedCNN.v2", "width": 16, "depth": 1, "embed_size": 200,
    "window_size": 1, "maxout_pieces": 2, "subword_features": False, "pretrained_vectors": None,
}  # fmt: skip


@pytest.mark.parametrize(
    ("tok2vec", "factory"), [(TOK2VEC, "textcat"), (STOCK, "textcat_multilabel")]
)
def test_a_textcat_learns_through_it_and_reloads(nlp, examples_for, tok2vec, factory, tmp_path):
    model = {"@architectures": "rove.TextCatProjection.v1", "tok2vec": tok2vec, "k": 3}
    nlp.add_pipe(factory, config={"model": model | {"exclusive_classes": factory == "textcat"}})
    examples = examples_for(nlp)
    optimizer = nlp.initialize(lambda: examples)
    optimizer.learn_rate = 0.01
    for _ in range(40):
        nlp.update(examples, sgd=optimizer)
    assert nlp.evaluate(examples)["cats_macro_f"] > 0.95
    nlp.to_disk(tmp_path)
    texts = ["Anna flew to Oslo", ""]
    assert [d.cats for d in spacy.load(tmp_path).pipe(texts)] == [d.cats for d in nlp.pipe(texts)]

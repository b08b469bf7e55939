import numpy as np
import pytest
from datasets import Dataset
from transformers import TrainingArguments

from hf_rove import (
    Noise,
    RoveForSequenceClassification,
    RoveForTokenClassification,
    RoveTokenizer,
    RoveTrainer,
)
from hf_rove.data.tags import tags_to_spans
from hf_rove.training.examples import Example, with_noise
from hf_rove.training.objectives import OBJECTIVES

CLASSES, TAGS = ["billing", "bug", "shipping"], ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]


def arguments(folder, **settings):
    defaults = {"num_train_epochs": 5, "learning_rate": 1e-2, "per_device_train_batch_size": 16}
    return TrainingArguments(folder, report_to="none", use_cpu=True, **defaults | settings)


@pytest.fixture
def classifier(build):
    return build(RoveForSequenceClassification, id2label=dict(enumerate(CLASSES)), precision="auto")


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("task", ["classes", "tags"])
def test_every_objective_learns(build, classifier, tickets, trips, tmp_path, objective, task):
    model, rows = classifier, tickets
    if task == "tags":
        model = build(RoveForTokenClassification, id2label=dict(enumerate(TAGS)), precision="auto")
        rows = trips
    trainer = RoveTrainer(
        model, arguments(tmp_path), train_dataset=rows, objectives=[objective], ema=0.5,
        unlabelled=[row["text"] for row in tickets],
    )  # fmt: skip
    trainer.train()
    logits, labels, _ = trainer.predict(rows)
    assert (logits.argmax(-1) == labels)[labels >= 0].mean() > 0.85


def test_each_epoch_has_fresh_noise(classifier, tickets, tmp_path):
    seen = []

    def record(step):
        seen.append(" ".join(sorted(step.labelled.batch.texts.words)))
        return 0

    settings = arguments(tmp_path, per_device_train_batch_size=len(tickets))
    RoveTrainer(classifier, settings, train_dataset=tickets, objectives=[record]).train()
    assert len(set(seen)) == len(seen) == 5


def test_the_best_checkpoint_comes_back_from_tokenised_rows(classifier, tickets, tmp_path):
    rows = Dataset.from_list(tickets).map(lambda row: RoveTokenizer()(row["text"]))
    settings = arguments(
        tmp_path, eval_strategy="epoch", save_strategy="epoch", load_best_model_at_end=True
    )
    trainer = RoveTrainer(classifier, settings, train_dataset=rows, eval_dataset=rows, ema=0.9)
    trainer.train()
    assert trainer.evaluate()["eval_loss"] == pytest.approx(trainer.state.best_metric, rel=1e-4)


def test_a_run_resumes_to_the_same_weights(build, tickets, tmp_path):
    def train(resume):
        model = build(RoveForSequenceClassification, id2label=dict(enumerate(CLASSES)))
        settings = arguments(tmp_path, save_steps=12)
        RoveTrainer(model, settings, train_dataset=tickets).train(resume)
        return model.rove.encode(["my invoce"])

    np.testing.assert_allclose(train(None), train(str(tmp_path / "checkpoint-12")), atol=1e-5)


def test_tags_follow_split_and_joined_words(trips):
    clean = [Example((row["tokens"],), list(map(TAGS.index, row["tags"]))) for row in trips]
    noisy = with_noise(clean, Noise(0.3, kinds="split"), 1, 0, TAGS)

    def entities(example):
        spans = tags_to_spans([TAGS[number] for number in example.label])
        return [("".join(example.sides[0][a:b]), kind) for a, b, kind in spans]

    assert noisy != clean
    assert list(map(entities, noisy)) == list(map(entities, clean))


def test_a_wrong_column_or_objective_is_named(classifier, tmp_path):
    with pytest.raises(ValueError, match=r"has the columns \['body', 'label'\]"):
        RoveTrainer(classifier, arguments(tmp_path), train_dataset=[{"body": "x", "label": 0}])
    with pytest.raises(ValueError, match="no objective 'fgsm'"):
        RoveTrainer(classifier, arguments(tmp_path), objectives=["fgsm"])

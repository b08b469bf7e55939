import json
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from safetensors.torch import load_file, save_file
from sentence_transformers import SentenceTransformer
from transformers import pipeline

from hf_rove import RoveForSequenceClassification, RoveModel

TEXTS = ["the wman sent my invoce", "Привет, мир"]
IN_A_NEW_PROCESS = """
import json, sys
import hf_rove
from transformers import AutoModel, AutoTokenizer

model, tokenizer = (auto.from_pretrained(sys.argv[1]) for auto in (AutoModel, AutoTokenizer))
assert tokenizer.is_fast and "spacy" not in sys.modules
print(json.dumps(model.encode(sys.argv[2:]).tolist()))
"""


def test_a_new_process_gets_the_same_vectors(build, checkpoint):
    command = [sys.executable, "-c", IN_A_NEW_PROCESS, checkpoint, *TEXTS]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    assert json.loads(printed) == build().encode(TEXTS).tolist()


def test_int8_is_small_close_and_stable(build, checkpoint, tmp_path):
    build().save_pretrained(tmp_path / "once", int8=True)
    once = RoveModel.from_pretrained(tmp_path / "once")
    once.save_pretrained(tmp_path / "twice", int8=True)
    assert (once.encode(TEXTS) * build().encode(TEXTS)).sum(1).min() > 0.999
    twice = RoveModel.from_pretrained(tmp_path / "twice")
    assert np.array_equal(twice.encode(TEXTS), once.encode(TEXTS))
    small, large = (load_file(p / "model.safetensors") for p in (tmp_path / "once", checkpoint))
    assert 4 * small["words.spelling.weight"].nbytes == large["words.spelling.weight"].nbytes


def test_a_head_starts_from_the_base_weights(build, checkpoint):
    model = RoveForSequenceClassification.from_pretrained(checkpoint, num_labels=3)
    assert np.array_equal(model.rove.encode(TEXTS), build().encode(TEXTS))
    assert 0 < model.classifier.weight.abs().max() < 1


def test_other_libraries_agree_with_encode(build, checkpoint):
    expected = build().encode(TEXTS)
    assert_allclose(SentenceTransformer(str(checkpoint)).encode(TEXTS), expected, atol=1e-5)
    first_row = np.array(pipeline("feature-extraction", str(checkpoint))(TEXTS[0]))[0, 0]
    assert_allclose(first_row / np.linalg.norm(first_row), expected[0], atol=1e-5)


@pytest.mark.parametrize("damage", ["truncated", "tensor lost", "lexicon cut"])
def test_damaged_weights_are_refused(checkpoint, damage):
    path = checkpoint / "model.safetensors"
    tensors = {name: tensor.clone() for name, tensor in load_file(path).items()}
    if damage == "tensor lost":
        del tensors["layers.0.gates.weight"]
    elif damage == "lexicon cut":
        tensors["words.lexicon.text"][:] = ord("a")
    save_file(tensors, path, {"format": "pt"})
    if damage == "truncated":
        path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(ValueError, match="is damaged"):
        RoveModel.from_pretrained(checkpoint)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_type": "bert"}, "not a RoVe checkpoint"),
        ({"format_version": 99}, "format version 99"),
        ({"n_buckets": 9999}, "is damaged"),
    ],
)
def test_a_foreign_config_is_refused(checkpoint, change, message):
    path = checkpoint / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ValueError, match=message):
        RoveModel.from_pretrained(checkpoint)


def test_a_save_in_other_shards_replaces_the_last(build, checkpoint):
    other = build(hidden_size=48)
    other.save_pretrained(checkpoint, max_shard_size="50KB")
    assert np.array_equal(RoveModel.from_pretrained(checkpoint).encode(TEXTS), other.encode(TEXTS))
    other.save_pretrained(save_directory=checkpoint)
    assert [path.name for path in checkpoint.glob("model*")] == ["model.safetensors"]


def test_a_setting_that_does_not_fit_the_weights_is_named(checkpoint):
    with pytest.raises(ValueError, match="do not fit the encoder that you set"):
        RoveModel.from_pretrained(checkpoint, encoder="lstm")

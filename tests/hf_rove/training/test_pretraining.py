import os
import socket
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from datasets import Dataset
from numpy.testing import assert_allclose
from safetensors.torch import load_file
from torch.nn import functional as F
from transformers import BertModel, BertTokenizer

from hf_rove.training import corpus, pretraining
from hf_rove.training.negative_sampling import negative_sampling_loss
from hf_rove.training.pretraining import pretrain
from hf_rove.training.recipe import Recipe, Source
from hf_rove.training.teacher import Teacher
from spacy_rove.splitter import spacy_splitter


@pytest.fixture
def texts(tickets):
    return [row["text"] for row in tickets]


@pytest.fixture
def recipe(texts, teacher, small, tmp_path):
    (tmp_path / "text.txt").write_text("\n".join(texts))
    source = Source("text", [str(tmp_path / "text.txt")], teacher, passages=16)
    return Recipe([source], small | {"lexicon_dropout": 0.0}, steps=8, bfloat16=False)


def test_negative_sampling_is_equations_1_5_and_1_6():
    torch.manual_seed(0)
    states, negatives = torch.randn(6, 4), torch.randint(6, (6, 3))
    cosines = F.normalize(states) @ F.normalize(states).T
    expected = sum(
        sum((-cosines[i, j]).exp() for j in range(5) if 0 < abs(i - j) <= 2).log()
        + cosines[i, negatives[i]].exp().sum().log()
        for i in range(5)  # the sixth word is alone in its text
    )
    got = negative_sampling_loss(states, np.array([0, 5, 6]), negatives, window=2)
    torch.testing.assert_close(got, expected)


def test_a_words_target_is_the_mean_of_its_pieces(teacher, tmp_path):
    pieces = BertTokenizer.from_pretrained(teacher)("my parcels", return_tensors="pt")
    states = BertModel.from_pretrained(teacher)(**pieces).last_hidden_state[0].detach()
    words, sentences = Teacher(teacher, None, tmp_path, torch.device("cpu")).states(["my parcels"])
    assert_allclose(words, torch.stack([states[1], states[2:4].mean(0)]), atol=0.02)
    assert_allclose(sentences[0], states.mean(0), atol=0.02)


def test_shards_hold_every_passage_once(texts, tmp_path, monkeypatch):
    monkeypatch.setattr(corpus, "SHARD_PASSAGES", 16)
    shards = corpus.write_shards(iter(texts), tmp_path / "shards", seed=0)
    passages = [passage for shard in shards for passage in corpus.read_shard(shard)]
    assert len(shards) == 6
    assert passages != texts
    assert sorted(passages) == sorted(texts)


def test_the_student_learns_the_teachers_similarities(recipe, texts, teacher, tmp_path):
    model = pretrain(replace(recipe, steps=120, spelling_weight=0), tmp_path / "run")
    theirs = F.normalize(Teacher(teacher, None, tmp_path, torch.device("cpu")).states(texts)[1])
    theirs, ours = F.normalize(theirs - theirs.mean(0)), model.encode(texts)
    pairs = np.triu_indices(len(texts), 1)
    assert np.corrcoef((ours @ ours.T)[pairs], (theirs @ theirs.T)[pairs])[0, 1] > 0.8


def test_negative_sampling_draws_neighbours_together(small, tmp_path):
    rows = Dataset.from_dict({"text": ["red green blue", "cat dog horse", "one two six"] * 20})
    recipe = Recipe([Source("text", rows.to_iterable_dataset(), passages=16)], small, steps=40)
    red, blue, dog = pretrain(recipe, tmp_path / "run").encode(["red", "blue", "dog"])
    assert red @ blue > red @ dog + 0.5


def test_a_killed_run_resumes_to_the_same_weights(recipe, texts, tmp_path, monkeypatch):
    whole, save, steps = pretrain(recipe, tmp_path / "whole"), pretraining._save, []

    def save_then_die(path, step, *rest):
        save(path, step, *rest)
        steps.append(step)
        if step == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(pretraining, "_save", save_then_die)
    with pytest.raises(KeyboardInterrupt):
        pretrain(recipe, tmp_path / "killed", save_seconds=0)
    resumed = pretrain(recipe, tmp_path / "killed", save_seconds=0)
    assert steps == list(range(1, 9))
    assert_allclose(resumed.encode(texts), whole.encode(texts), atol=1e-5)
    with pytest.raises(ValueError, match="a run with other settings"):
        pretrain(replace(recipe, seed=1), tmp_path / "killed")


def test_two_processes_get_the_gradients_that_one_does(recipe, tmp_path):
    # At real rates the optimisers would blow up rounding, as they normalise the tiniest gradients.
    recipe = replace(recipe, learning_rate=1e-9, table_learning_rate=1e-9)
    (tmp_path / "recipe.json").write_text(recipe.to_json())
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    # `accelerate launch` starts several CPU processes only through MPI, so each is started here.
    group = {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port)}
    launch = f"{sys.executable} -m accelerate.commands.launch --cpu -m spacy_rove".split()
    command = [*launch, "pretrain", "--recipe", "recipe.json", "--output", "two"]
    processes = [
        subprocess.Popen(
            command, cwd=tmp_path, env=os.environ | group | {"RANK": rank, "LOCAL_RANK": rank}
        )
        for rank in "01"
    ]
    pretrain(recipe, tmp_path / "one", hosts=spacy_splitter)
    try:
        assert [process.wait(240) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    one, two = (load_file(tmp_path / run / "state.safetensors") for run in ("one", "two"))
    assert any(name.endswith("momentum_buffer") and one[name].any() for name in one)
    torch.testing.assert_close(two, one, rtol=1e-3, atol=1e-6)

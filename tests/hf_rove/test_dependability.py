import multiprocessing
import os
import resource
import shutil
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from datasets import Dataset
from hypothesis import given
from hypothesis import strategies as st

import hf_rove
from hf_rove import Noise, RoveModel, RoveTokenizer, limits
from hf_rove.data import read, stream
from hf_rove.texts import Texts
from hf_rove.words import cache


@pytest.fixture
def noisy(tickets):
    return Noise(0.2).batch([row["text"] for row in tickets] * 4, range(360))


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_worker_gives_the_parents_result(build, noisy, method):
    model = build()
    expected = model.encode(noisy, 512)
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert np.array_equal(pool.apply_async(model.encode, [noisy]).get(120), expected)


def test_datasets_workers_encode(build, noisy):
    model = build()
    expected = model.encode(noisy)
    rows = Dataset.from_dict({"text": noisy})
    mapped = rows.map(
        lambda batch: {"vector": model.encode(batch["text"])}, batched=True, num_proc=2
    )
    assert np.array_equal(np.array(mapped["vector"][:], np.float32), expected)


def test_memory_stays_flat_over_ever_new_words(build, monkeypatch):
    monkeypatch.setattr(cache, "CAPACITY", 500)
    model, held = build(), []
    model.encode("warm")
    tracemalloc.start()
    for turn in range(40):
        model.encode([f"w{turn}x{i} {'y' * 99}{turn}x{i}" for i in range(100)])
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert max(held[20:]) < 1.5 * max(held[:10])


def test_input_past_a_limit_is_refused(build, tmp_path):
    text = "a" * (limits.MAX_CHARACTERS + 1)
    for call in (build().encode, RoveTokenizer(), Noise()):
        with pytest.raises(ValueError, match="the limit is 10,000,000; split it"):
            call(text)
    with pytest.raises(ValueError, match="the limit is 2,000,000; split it"):
        build().read(Texts.of([["a"] * (limits.MAX_WORDS + 1)]))
    path = tmp_path / "huge.txt"
    path.write_text("a line\n" * 200_000)
    os.truncate(path, limits.MAX_FILE_BYTES + 1)
    with pytest.raises(ValueError, match="huge.txt: it has 2,147,483,649 bytes"):
        read(path)
    assert next(stream(path)) == {"text": "a line"}


def test_a_full_disk_leaves_the_previous_checkpoint(build, checkpoint):
    before = {path: path.read_bytes() for path in checkpoint.rglob("*.*")}
    other, limit = build(hidden_size=48), resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limit[1]))
    try:
        with pytest.raises(Exception, match="too large"):
            other.save_pretrained(checkpoint)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
        signal.signal(signal.SIGXFSZ, handler)
    assert {path: path.read_bytes() for path in checkpoint.rglob("*.*")} == before


@given(st.data())
def test_a_damaged_model_is_refused_or_stays_in_bounds(shared_model, data):
    config, weights = shared_model.to_parts()
    tensors = safetensors.torch.load(weights)
    name = data.draw(st.sampled_from(sorted(tensors, key=lambda name: "lexicon" not in name)))
    if data.draw(st.booleans()):
        tensors[name] = tensors[name][1:].clone()
    else:
        junk = torch.tensor(list(data.draw(st.binary(min_size=1, max_size=99))), dtype=torch.uint8)
        tensors[name] = tensors[name].clone()
        target = tensors[name].view(-1).view(torch.uint8)[: len(junk)]
        target.copy_(junk[: len(target)])
    try:
        model = RoveModel.from_parts(config, safetensors.torch.save(tensors))
    except ValueError as error:
        assert "is damaged" in str(error)
    else:
        with model.predicting():
            entries = model.read(Texts.of([["teh", "invoce", "", "é" * 70]])).entries
        assert 0 <= entries.min() <= entries.max() < len(model.words.lexicon.vectors.weight)


def test_a_read_only_install_starts_from_its_warm_cache(tmp_path):
    """Nothing can be written, which for root takes more than a file's mode."""
    script = """
import sys, tempfile
if sys.argv[1] == "locked":
    def refuse(*_, **__):
        raise PermissionError
    tempfile.TemporaryFile = refuse
from hf_rove.noise.draft import mix
print(mix(1, 2), sum(mix.stats.cache_hits.values()))
"""
    ignored = shutil.ignore_patterns("pretrained", "__pycache__")
    shutil.copytree(Path(hf_rove.__file__).parent, tmp_path / "hf_rove", ignore=ignored)
    environment = {name: own for name, own in os.environ.items() if name != "NUMBA_CACHE_DIR"}

    def run(mode):
        command = [sys.executable, "-c", script, mode]
        return subprocess.check_output(command, cwd=tmp_path, env=environment).split()

    (cold, no_hits), _, (warm, hits) = map(run, ["locked", "open", "locked"])
    assert (no_hits, hits, cold) == (b"0", b"1", warm)

"""The gated biSRU blocks, the reranker and the last norm, fused."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch

from hf_rove.encoders.scan_kernels import advance, emit
from hf_rove.engine.choices import ask_for, choose, softmax
from hf_rove.engine.linear import (
    CHUNK,
    Matrix,
    Norm,
    copy,
    floats,
    multiply,
    normalize,
    pack,
    stage,
)
from hf_rove.engine.threads import in_parts
from hf_rove.jit import array, kernel, lean_kernel
from hf_rove.texts import Texts, check_starts
from hf_rove.words.rerank import SURE

if TYPE_CHECKING:
    from hf_rove.modeling import RoveModel


class _Block(NamedTuple):
    norm: Norm
    rightward: Matrix  # a, f and r of the columns that run left to right
    leftward: Matrix
    output: Matrix


class _Reranker(NamedTuple):
    after: int
    norm: Norm
    query: Matrix
    update: Matrix
    table: np.ndarray


class _Scratch(NamedTuple):
    staged: np.ndarray  # (CHUNK, width)
    scales: np.ndarray  # (CHUNK,)
    cells: np.ndarray  # (2, width); the second row is `stage`'s
    wide: np.ndarray  # (CHUNK, any width), for a chunk's gates or queries
    mixed: np.ndarray  # (the longest run, width)
    unsure: np.ndarray  # (CHUNK,)
    shares: np.ndarray  # (2, candidates + 1)
    change: np.ndarray  # (1, the lexicon's width)


class ContextEngine:
    def __init__(self, model: "RoveModel") -> None:
        self.blocks, self.norm = tuple(map(_pack_block, model.layers)), Norm.of(model.norm)
        self.cache = model.words.cache.get(model.words.new_cache, model.words)
        # With no reranker, stand-ins of the same types spare a second compilation.
        first, own = self.blocks[0], model.reranker
        self.reranker = _Reranker(0, first.norm, first.output, first.output, floats(0, 0))
        if own is not None:
            table, after = array(model.words.lexicon.vectors.weight), model.config.rerank_after
            parts = Norm.of(own.norm), own.query.pack(), own.update.pack()
            self.reranker = _Reranker(after, *parts, table)

    def __call__(self, texts: Texts) -> list[np.ndarray]:
        """The columns of `Reading`."""
        check_starts(texts.starts, len(texts.words))
        (table, rows), starts = self.cache.look_up(texts.words), texts.starts
        states = np.empty((len(rows), table[0].shape[1]), np.float32)
        entries, scores, costs = [column.take(rows, 0) for column in table[1:]]

        def work(first: int, end: int) -> None:
            _read(
                self.blocks, self.reranker, self.norm, table[0], rows, starts, first, end,
                states, entries, scores, costs,
            )  # fmt: skip

        in_parts(work, len(rows))
        return [states, entries, scores, costs]


def _pack_block(layer: Any) -> _Block:
    gates, width = layer.gates, layer.gates.in_features
    sides = torch.arange(3 * width).view(3, width).tensor_split([width // 2], 1)
    right, left = (pack(gates.weight[s.ravel()], gates.bias[s.ravel()], gates.int8) for s in sides)
    return _Block(Norm.of(layer.norm), right, left, layer.output.pack())


@kernel
def _read(
    blocks: tuple[_Block, ...],
    reranker: _Reranker,
    norm: Norm,
    vectors: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    first: int,
    end: int,
    states: np.ndarray,
    entries: np.ndarray,
    scores: np.ndarray,
    costs: np.ndarray,
) -> None:
    """Fill the words of the texts that begin from word `first` up to word `end`."""
    own = starts[np.searchsorted(starts, first) : np.searchsorted(starts, end) + 1]
    width, longest = states.shape[1], CHUNK
    begins = np.zeros(own[-1] - own[0] + 1, np.bool_)
    for text in range(len(own)):
        begins[own[text] - own[0]] = True
        longest = max(longest, own[text] - own[max(0, text - 1)])
    n_wide = max(blocks[0].leftward.n_outputs, reranker.query.n_outputs)
    scratch = _Scratch(
        floats(CHUNK, width), floats(1, CHUNK)[0], floats(2, width), floats(CHUNK, n_wide),
        floats(longest, width), np.empty(CHUNK, np.int64), floats(2, scores.shape[1]),
        floats(1, reranker.table.shape[1]),
    )  # fmt: skip
    text = 0
    while text < len(own) - 1:  # a run of whole texts: one chunk of them, or a single long one
        low, text = own[text], text + 1
        while text < len(own) - 1 and own[text + 1] - low <= CHUNK:
            text += 1
        run = slice(low, own[text])
        _gather(vectors, rows[low : own[-1]], states[run])
        for depth in range(len(blocks)):
            _run_block(blocks[depth], states[run], begins[low - own[0] :], scratch)
            if depth + 1 == reranker.after:
                _rerank(reranker, states[run], entries[run], scores[run], costs[run], scratch)
        _finish(states[run], norm, scratch.cells[0])


@lean_kernel
def _gather(vectors: np.ndarray, rows: np.ndarray, states: np.ndarray) -> None:
    for t in range(len(states)):
        ask_for(vectors, rows[t + 3 : t + 4])
        copy(vectors[rows[t]], states[t])


@lean_kernel
def _finish(states: np.ndarray, norm: Norm, spare: np.ndarray) -> None:
    for t in range(len(states)):
        normalize(states[t], norm, spare)
        copy(spare, states[t])


@lean_kernel
def _run_block(block: _Block, states: np.ndarray, begins: np.ndarray, scratch: _Scratch) -> None:
    """There and back, a chunk at a time, so that a long text needs no more cache than a short."""
    staged, scales, cells, wide, mixed = scratch[:5]
    n_chunks, half, int8 = -(-len(states) // CHUNK), states.shape[1] // 2, block.output.int8
    for turn in range(2 * n_chunks):
        back = turn >= n_chunks
        first = CHUNK * (2 * n_chunks - 1 - turn if back else turn)
        chunk, matrix = states[first : first + CHUNK], block.leftward if back else block.rightward
        if turn != n_chunks:  # at the turning point, the chunk is already staged
            stage(chunk, block.norm, int8, staged, scales, cells[1])
        gates, n = wide[: len(chunk)], matrix.n_outputs // 3
        multiply(staged, scales, matrix, gates, False)
        c = cells[0, :n]
        for step in range(len(chunk)):
            t = len(chunk) - 1 - step if back else step
            for j in range(n if begins[first + t + back] else 0):
                c[j] = 0
            advance(gates[t, :n], gates[t, n : 2 * n], c)
            emit(gates[t, 2 * n : 3 * n], c, mixed[first + t, half * back :])
        if back:
            plain = Norm(c[:0], c[:0], 0.0)
            stage(mixed[first : first + len(chunk)], plain, int8, staged, scales, cells[1])
            multiply(staged, scales, block.output, chunk, True)


@lean_kernel
def _rerank(
    reranker: _Reranker,
    states: np.ndarray,
    entries: np.ndarray,
    scores: np.ndarray,
    costs: np.ndarray,
    scratch: _Scratch,
) -> None:
    staged, scales, cells, wide, mixed, unsure, shares, change = scratch
    table, int8, t = reranker.table, reranker.query.int8, 0
    while t < len(states):
        n = 0
        while t < len(states) and n < CHUNK:
            if softmax(scores[t], shares[0]) < SURE:
                ask_for(table, entries[t])
                stage(states[t : t + 1], reranker.norm, int8, staged[n:], scales[n:], cells[1])
                unsure[n], n = t, n + 1
            t += 1
        multiply(staged, scales, reranker.query, wide[:n], False)
        plain = Norm(scales[:0], scales[:0], 0.0)
        for i in range(n):
            word = unsure[i]
            choose(wide[i], table, entries[word], costs[word], scores[word], shares, change[0])
            stage(change, plain, int8, staged[i:], scales[i:], cells[1])
        multiply(staged, scales, reranker.update, mixed[:n], False)
        for i in range(n):
            state, update = states[unsure[i]], mixed[i]
            for j in range(len(state)):
                state[j] += update[j]

"""Forward-backward and Viterbi for texts that lie end to end.

`scores` is `(words, states)` and `transitions` `(states + 1, states + 1)`, where the last row
starts a text and the last column ends it. Both are float64 log weights, minus infinity if barred.
"""

import numpy as np

from hf_rove.jit import kernel

_FLOOR = -60.0  # below a word's best score; keeps every allowed path's weight above zero


@kernel
def forward_backward(
    scores: np.ndarray, log_transitions: np.ndarray, starts: np.ndarray, wants_counts: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each text's log Z, and the scaled alphas and betas, whose product is the marginals.

    The last result, if wanted, is the expected count of each transition, `(texts, states + 1,
    states + 1)`. A text with no possible path has a log Z of minus infinity.
    """
    potentials, transitions = np.zeros_like(scores), np.exp(log_transitions)
    n_texts, edge = len(starts) - 1, potentials.shape[1]
    log_z, counts = np.zeros(n_texts), np.zeros((n_texts * wants_counts, edge + 1, edge + 1))
    alphas, betas = np.zeros_like(potentials), np.zeros_like(potentials)
    scales, ahead = np.empty(len(potentials)), np.empty(edge)
    for text in range(n_texts):
        first, last = starts[text], starts[text + 1] - 1
        if last < first:
            continue
        for t in range(first, last + 1):
            top = -1e30
            for j in range(edge):
                top = scores[t, j] if scores[t, j] > top else top
            for j in range(edge):
                if scores[t, j] != -np.inf:
                    potentials[t, j] = np.exp(max(scores[t, j] - top, _FLOOR))
            if t == first:
                alphas[t] = transitions[edge, :edge]
            for i in range(edge if t > first else 0):
                before = alphas[t - 1, i]
                for j in range(edge):
                    alphas[t, j] += before * transitions[i, j]
            total = 0.0
            for j in range(edge):
                alphas[t, j] *= potentials[t, j] * (transitions[j, edge] if t == last else 1.0)
                total += alphas[t, j]
            log_z[text] += np.log(total) + top
            scales[t] = 1 / total if total > 0 else 0.0
            for j in range(edge):
                alphas[t, j] *= scales[t]
        betas[last] = 1
        for t in range(last, first, -1):
            for j in range(edge):
                ahead[j] = potentials[t, j] * betas[t, j] * scales[t]
                ahead[j] *= transitions[j, edge] if t == last else 1.0
            for i in range(edge):
                total, before = 0.0, alphas[t - 1, i]
                for j in range(edge):
                    total += transitions[i, j] * ahead[j]
                for j in range(edge * wants_counts):
                    counts[text, i, j] += before * transitions[i, j] * ahead[j]
                betas[t - 1, i] = total
        for j in range(edge * wants_counts):
            counts[text, edge, j] = alphas[first, j] * betas[first, j]
            counts[text, j, edge] = alphas[last, j]
    return log_z, alphas, betas, counts


@kernel
def viterbi(scores: np.ndarray, transitions: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The best state of each word."""
    edge = scores.shape[1]
    path, best = np.zeros(len(scores), np.int64), scores.copy()
    reach = np.empty(edge)
    for text in range(len(starts) - 1):
        first, last = starts[text], starts[text + 1] - 1
        for t in range(first, last + 1):
            for j in range(edge):
                reach[j] = transitions[edge, j] if t == first else -np.inf
            for i in range(edge if t > first else 0):
                before = best[t - 1, i]
                for j in range(edge):
                    through = before + transitions[i, j]
                    reach[j] = through if through > reach[j] else reach[j]
            for j in range(edge):
                best[t, j] += reach[j]
        following = edge
        for t in range(last, first - 1, -1):
            top = -np.inf
            for i in range(edge):
                if best[t, i] + transitions[i, following] > top:
                    top, path[t] = best[t, i] + transitions[i, following], i
            following = path[t]
    return path


@kernel
def decode(
    scores: np.ndarray, transitions: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The fields of `Decoded`."""
    path = viterbi(scores, transitions, starts)
    _, alphas, betas, _ = forward_backward(scores, transitions, starts, np.bool_(False))
    weights, steps = np.exp(transitions), np.empty(len(path))
    for text in range(len(starts) - 1):
        for t in range(starts[text], starts[text + 1]):
            total = 1e-300  # given the next state, this one depends only on the words so far
            for i in range(scores.shape[1]):
                onward = alphas[t, i] * (weights[i, path[t + 1]] if t + 1 < starts[text + 1] else 1)
                total += onward
                steps[t] = onward if i == path[t] else steps[t]
                betas[t, i] *= alphas[t, i]
            steps[t] /= total
    return path, betas, steps


@kernel
def spans(
    path: np.ndarray,
    marginals: np.ndarray,
    steps: np.ndarray,
    opens: np.ndarray,
    closes: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each entity's first word, its end, and the probability of just that span."""
    firsts, ends = np.empty(len(path), np.int64), np.empty(len(path), np.int64)
    chances, n, first, chance = np.empty(len(path)), 0, 0, 1.0
    for t, state in enumerate(path):
        if opens[state]:
            first, chance = t, 1.0
        if closes[state]:
            firsts[n], ends[n], chances[n] = first, t + 1, min(chance * marginals[t, state], 1.0)
            n += 1
        chance *= steps[t]
    return firsts[:n], ends[:n], chances[:n]

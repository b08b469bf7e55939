"""Forward-backward and Viterbi for texts that lie end to end.

`potentials` is `(words, states)` and `transitions` `(states + 1, states + 1)`, where the last
row starts a text and the last column ends it.
"""

import numpy as np

from hf_rove.jit import kernel


@kernel
def forward_backward(
    potentials: np.ndarray, transitions: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """From non-negative float64 weights: each text's log Z, and the scaled alphas and betas.

    `alphas * betas` are the marginals. The last result is the expected count of each transition,
    `(texts, states + 1, states + 1)`. A text with no possible path has a log Z of minus infinity.
    """
    n_texts, edge = len(starts) - 1, potentials.shape[1]
    log_z, counts = np.zeros(n_texts), np.zeros((n_texts, edge + 1, edge + 1))
    alphas, betas = np.zeros_like(potentials), np.zeros_like(potentials)
    scales, ahead = np.empty(len(potentials)), np.empty(edge)
    for text in range(n_texts):
        first, last = starts[text], starts[text + 1] - 1
        if last < first:
            continue
        for t in range(first, last + 1):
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
            log_z[text] += np.log(total)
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
                    weight = transitions[i, j] * ahead[j]
                    total += weight
                    counts[text, i, j] += before * weight
                betas[t - 1, i] = total
        for j in range(edge):
            counts[text, edge, j] = alphas[first, j] * betas[first, j]
            counts[text, j, edge] = alphas[last, j]
    return log_z, alphas, betas, counts


@kernel
def viterbi(scores: np.ndarray, transitions: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The best state of each word, from float64 log weights."""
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

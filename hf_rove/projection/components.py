"""PCA, kernel PCA and sparse PCA along the word axis of one text.

The samples are the `width` columns and the features are the words, so `k` components give `(k,
width)` scores: what scikit-learn's estimators give for the transposed matrix. Centring then takes
each word's own mean, and leaves the text's mean vector in place.
"""

import numpy as np

from hf_rove.jit import kernel
from hf_rove.projection.eigen import column_products, top_eigen

SPARSITY, RIDGE = 1.0, 0.01  # scikit-learn's defaults, on words of unit variance
_ROUNDS = 12
_LEAST = 1e-6  # a component with this share of the first one's variance is rounding error


@kernel
def standardize(words: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The centred words at unit variance overall, the words' mean vector, and the former scale."""
    n, width = words.shape
    means, total, squares = np.empty(n, np.float32), np.zeros(width), 0.0
    for t in range(n):
        row, mean, own = words[t], np.float32(0), np.float32(0)
        for j in range(width):
            mean += row[j]
        means[t] = mean = mean / np.float32(width)
        for j in range(width):
            own += (row[j] - mean) * (row[j] - mean)
        for j in range(width):
            total[j] += row[j]
        squares += float(own)
    scale, centred = np.sqrt(squares / max(1, n * width)), np.empty_like(words)
    inverse = np.float32(1 / scale if scale > 1e-18 else 0)
    for t in range(n):
        mean = means[t]
        for j in range(width):
            centred[t, j] = (words[t, j] - mean) * inverse
    return centred, (total / max(1, n)).astype(np.float32), scale


@kernel
def pca(centred: np.ndarray, mean: np.ndarray, k: int) -> np.ndarray:
    """`(up to k, width)`, decomposed on the smaller axis. Each row leans towards the `mean`."""
    if len(centred) < centred.shape[1]:
        values, loadings = top_eigen(centred @ centred.T, k)
        scores = loadings @ centred
    else:
        values, scores = top_eigen(column_products(centred), k)
        scores *= np.sqrt(np.abs(values)).reshape(-1, 1)
    scores = scores[: (values > _LEAST * max(values[0], 1)).sum()]
    for row in scores:
        lean = (row * mean).sum()
        if abs(lean) <= 1e-5 * np.abs(row * mean).sum():
            lean = row[np.abs(row).argmax()]
        row *= np.float32(1 if lean > 0 else -1)
    return scores


def kernel_pca(centred: np.ndarray, principal: np.ndarray) -> np.ndarray:
    """With the RBF kernel at gamma = 1 / words, whose matrix is `(width, width)` at any length."""
    products = column_products(centred)
    products *= np.float32(2 / len(centred))
    halves = products.diagonal() / 2
    products -= halves[:, None]
    products -= halves
    similar = np.exp(products, out=products)
    means = similar.mean(0)
    similar -= means[:, None]
    similar -= means - means.mean()
    values, vectors = top_eigen(similar, len(principal))
    return vectors * np.sqrt(values.clip(0))[:, None]


def sparse_pca(centred: np.ndarray, principal: np.ndarray) -> np.ndarray:
    """The columns' ridge regression on sparse unit loadings."""
    atoms = principal / np.linalg.norm(principal, axis=1, keepdims=True)
    loadings = sparse_codes(centred, atoms, _ROUNDS)
    loadings /= np.linalg.norm(loadings, axis=1, keepdims=True).clip(1e-30)
    overlaps = loadings @ loadings.T + RIDGE * np.eye(len(loadings), dtype=np.float32)
    return np.linalg.inv(overlaps) @ (loadings @ centred)


@kernel
def sparse_codes(centred: np.ndarray, atoms: np.ndarray, n_rounds: int) -> np.ndarray:
    """`(k, words)` codes for ½‖centred − codes.T atoms‖² + SPARSITY ‖codes‖₁; `atoms` move too.

    Block coordinate descent, with the atoms held at unit length.
    """
    codes = atoms @ centred.T
    for _ in range(n_rounds):
        fits, overlaps = atoms @ centred.T, atoms @ atoms.T
        for j in range(len(atoms)):
            own = codes[j] + fits[j] - overlaps[j] @ codes
            codes[j] = np.sign(own) * np.maximum(np.abs(own) - np.float32(SPARSITY), np.float32(0))
        fits, overlaps = codes @ centred, codes @ codes.T
        for j in range(len(atoms)):
            atom = overlaps[j, j] * atoms[j] + fits[j] - overlaps[j] @ atoms
            if overlaps[j, j] > 0:
                atoms[j] = atom / np.linalg.norm(atom)
    return codes

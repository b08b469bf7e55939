"""What each edit costs: minus the log odds of making it, against writing the letter right.

Costs are a `(N_COST_ROWS, N_SLOTS)` table. Row `a`, column `b` is the cost of writing `b` for
`a`; the named rows below hold the other edits of the column's letter.
"""

from collections.abc import Iterable
from os.path import commonprefix

import numpy as np

from hf_rove.jit import lean_kernel
from hf_rove.words.alphabet import N_SLOTS, SLOTS, code_points

DROP, ADD, UNDOUBLE, DOUBLE, SWAP = range(N_SLOTS, N_SLOTS + 5)
N_COST_ROWS = N_SLOTS + 5
# No edit costs less than the floor, except a missing or wrong accent.
EDIT_FLOOR, ACCENT_COST = 3.0, 2.5


def uniform_costs() -> np.ndarray:
    """The odds under 10% of the default noise, with doubled letters as likely as dropped ones."""
    costs = np.full((N_COST_ROWS, N_SLOTS), 7.0, np.float32)
    costs[[DROP, UNDOUBLE, SWAP]] = 3.8
    costs[DOUBLE] = 5.0
    return costs


def discounted(costs: np.ndarray, discount: float) -> np.ndarray:
    """Costs for heavier or other noise than they were fitted to: none is above the uniform one."""
    return np.maximum(np.minimum(costs, uniform_costs()) - discount, EDIT_FLOOR)


def fit_costs(pairs: Iterable[tuple[str, str]]) -> np.ndarray:
    """Count single edits in folded (wrong, right) words, among which some are written right."""
    edits = np.zeros((N_COST_ROWS, N_SLOTS))
    intact: list[str] = []
    for wrong, right in pairs:
        if wrong == right:
            intact.append(right)
        elif edit := _single_edit(wrong, right):
            edits[edit] += 1
    text = code_points("\n".join(intact))
    letters = np.bincount(SLOTS[text], minlength=N_SLOTS)
    chances = np.empty_like(edits)
    chances[:N_SLOTS] = letters[:, None]
    chances[N_SLOTS:] = letters
    chances[ADD] = len(text)
    chances[UNDOUBLE] = np.bincount(SLOTS[text[1:][text[1:] == text[:-1]]], minlength=N_SLOTS)
    prior = 500  # a letter seen less often than this stays close to the uniform costs
    costs = -np.log((edits + prior * np.exp(-uniform_costs())) / (chances + prior))
    return np.clip(costs, EDIT_FLOOR, 10).astype(np.float32)


def _single_edit(wrong: str, right: str) -> tuple[int, int] | None:
    at = len(commonprefix([wrong, right]))
    got, meant = wrong[at:], right[at:]
    if meant[1:] == got:
        return UNDOUBLE if right[:at].endswith(meant[0]) else DROP, SLOTS[ord(meant[0])]
    if got[1:] == meant:
        return DOUBLE if wrong[:at].endswith(got[0]) else ADD, SLOTS[ord(got[0])]
    if got and meant and got[1:] == meant[1:]:
        return SLOTS[ord(meant[0])], SLOTS[ord(got[0])]
    if got[:2] == meant[1::-1] and got[2:] == meant[2:]:
        return SWAP, SLOTS[ord(meant[0])]
    return None


@lean_kernel
def cheapest_edits(
    wrong: np.ndarray,
    right: np.ndarray,
    costs: np.ndarray,
    slots: np.ndarray,
    bases: np.ndarray,
    budget: float,
    rows: np.ndarray,
) -> float:
    """Weighted Damerau distance, or infinity once it must exceed `budget`.

    `rows` is `(4, len(wrong) + 1)` or wider, to work in.
    """
    n, adding = len(wrong), 3
    rows[0, 0] = 0
    for j in range(n):
        repeated = j > 0 and wrong[j] == wrong[j - 1]
        rows[adding, j] = costs[DOUBLE if repeated else ADD, slots[wrong[j]]]
        rows[0, j + 1] = rows[0, j] + rows[adding, j]
    older, old, new = 2, 0, 1
    old_least = np.float32(0)
    for i in range(len(right)):
        meant = right[i]
        slot, base = slots[meant], bases[meant]
        previous = right[i - 1] if i > 0 else -1
        dropping = costs[UNDOUBLE if meant == previous else DROP, slot]
        least = left = rows[new, 0] = rows[old, 0] + dropping
        for j in range(n):
            got = wrong[j]
            cost = rows[old, j]
            if got != meant:
                cost += np.float32(ACCENT_COST) if bases[got] == base else costs[slot, slots[got]]
                if got == previous and j > 0 and wrong[j - 1] == meant:
                    cost = min(cost, rows[older, j - 1] + costs[SWAP, slots[got]])
            left = min(min(cost, rows[old, j + 1] + dropping), left + rows[adding, j])
            rows[new, j + 1] = left
            least = min(least, left)
        if min(least, old_least + EDIT_FLOOR) > budget:  # a swap can step over one row
            return np.inf
        older, old, new, old_least = old, new, older, least
    return rows[old, n]

"""The loop that spends each row's budget of edits.

A row's budget is Binomial(letters, level). Each step draws a kind by weight, then a place, and
charges the budget with the Damerau distance that the edit really adds. So the level holds for any
mix: edits that cancel out, change nothing or span several letters need no correction of their own.
"""

import numpy as np

from .characters import CASELESS, MARK, Characters, characters, from_codes, to_codes
from .draft import (
    MAX_WIDTH,
    Draft,
    kernel,
    local_distance,
    mix,
    survivor_after,
    survivor_before,
    uniform,
    write,
)
from .edits import JOIN, SPLIT, TABLE, bisect, propose, propose_rule, rules_for
from .rows import PROTECTED
from .rules import Rules


def apply_rules(
    rules: Rules,
    texts: list[str],
    bounds: np.ndarray,
    flags: np.ndarray,
    keys: np.ndarray,
    levels: np.ndarray,
    keep_spaces: np.ndarray,
) -> tuple[list[str], np.ndarray, list[int]]:
    """The noisy texts, their offset maps end to end, and where each map starts and ends."""
    longest = int(np.diff(bounds).max(initial=0))
    # Room for the worst case costs nothing: the pages that stay unwritten are never mapped.
    noisy = np.empty(MAX_WIDTH * len(flags), np.uint32)
    source = np.empty(len(noisy), np.int32)
    ends = np.zeros_like(bounds)
    n_kinds = len(rules.weights)
    scratch = Draft.allocate(longest), np.empty(n_kinds), np.empty((n_kinds, longest + 1))
    batch = to_codes("".join(texts)), flags, bounds, keys, levels, keep_spaces
    _noise_rows(rules, characters(), *scratch, *batch, noisy, source, ends)
    cuts = ends.tolist()
    joined = from_codes(noisy[: cuts[-1]])
    return [joined[a:b] for a, b in zip(cuts, cuts[1:], strict=False)], source[: cuts[-1]], cuts


@kernel
def _start_row(
    chars: Characters, draft: Draft, text: np.ndarray, flags: np.ndarray, key: int, level: float
) -> int:
    """Seed the generator from the text, find the editable letters, and draw the budget."""
    state = np.uint64(key)
    for code in text:
        state = mix(state, code)
    draft.state[0] = state
    budget = i = 0
    while i < len(text):
        end, free = i + 1, not flags[i] & PROTECTED
        while end < len(text) and chars.category[text[end]] == MARK:
            free = free and not flags[end]
            end += 1
        editable = chars.category[text[i]] >= CASELESS and free and end - i <= MAX_WIDTH
        for k in range(i, end):
            draft.at[k] = -1
            draft.width[k] = -1 if editable else 0
        if editable:
            draft.width[i] = end - i
            budget += uniform(draft.state) < level
        i = end
    return budget


@kernel
def _draw_kind(weights: np.ndarray, state: np.ndarray) -> int:
    total, chosen = 0.0, -1
    for weight in weights:
        total += weight
    left = uniform(state) * total
    for kind in range(len(weights)):
        if weights[kind] > 0 and left >= 0:
            chosen, left = kind, left - weights[kind]
    return chosen


@kernel
def _spend(
    rules: Rules,
    chars: Characters,
    draft: Draft,
    weights: np.ndarray,
    sites: np.ndarray,
    text: np.ndarray,
    flags: np.ndarray,
    budget: int,
) -> None:
    """Edit the draft. `sites[kind]` holds the running weight of a table's rules along the row."""
    n, used = len(text), 0
    patience = 10_000 + 100 * n  # tries in all; after them a kind gives up soon, so time is linear
    while budget > 0:
        kind = _draw_kind(weights, draft.state)
        if kind < 0:
            return
        operation, totals = rules.operations[kind], sites[kind]
        if operation == TABLE and totals[n] < 0:
            totals[n] = 0.0
            for i in range(n):
                low, high = rules_for(rules, kind, chars, text[i])
                if high > low and draft.width[i] == 1:
                    totals[n] += rules.totals[high - 1]
                totals[i] = totals[n]
        n_tries = 200 + 4 * n if patience > 0 else 50
        for _ in range(0 if operation == TABLE and totals[n] == 0 else n_tries):
            patience -= 1
            if operation == TABLE:
                i = bisect(totals, 0, n, uniform(draft.state) * totals[n])
                end, n_new = propose_rule(rules, kind, chars, draft, text, flags, i)
            else:
                i = int(uniform(draft.state) * n)
                end, n_new = propose(operation, chars, draft, text, flags, i)
            fits = end > i
            for k in range(i, end):
                fits = fits and draft.at[k] < 0
            if fits and n_new == 0 and operation != JOIN:
                fits = survivor_after(draft, flags, end) or survivor_before(draft, flags, i)
            if not fits:
                continue
            before = local_distance(draft, text, i, end)
            write(draft, i, end, n_new, used)
            cost = local_distance(draft, text, i, end) - before
            # An edit dearer than what is left is made just often enough to be right on average.
            if cost > 0 and (cost <= budget or uniform(draft.state) * cost < budget):
                used += n_new
            else:
                for k in range(i, end):
                    draft.at[k] = -1
            if cost > 0:
                budget -= cost
                break
        else:
            weights[kind] = 0.0  # no place is left for this kind, so the others take its share


@kernel
def _noise_rows(
    rules: Rules,
    chars: Characters,
    draft: Draft,
    weights: np.ndarray,
    sites: np.ndarray,
    codes: np.ndarray,
    all_flags: np.ndarray,
    bounds: np.ndarray,
    keys: np.ndarray,
    levels: np.ndarray,
    keep_spaces: np.ndarray,
    noisy: np.ndarray,
    source: np.ndarray,
    ends: np.ndarray,
) -> None:
    n_out = 0
    for row in range(len(keys)):
        text, flags = codes[bounds[row] : bounds[row + 1]], all_flags[bounds[row] : bounds[row + 1]]
        for kind in range(len(weights)):
            moves_spaces = rules.operations[kind] == SPLIT or rules.operations[kind] == JOIN
            weights[kind] = 0.0 if moves_spaces and keep_spaces[row] else rules.weights[kind]
            sites[kind, len(text)] = -1.0
        budget = _start_row(chars, draft, text, flags, keys[row], levels[row])
        _spend(rules, chars, draft, weights, sites, text, flags, budget)
        for i in range(len(text)):
            at = draft.at[i]
            for k in range(1 if at < 0 else draft.size[i]):
                noisy[n_out] = text[i] if at < 0 else draft.pool[at + k]
                source[n_out] = i
                n_out += 1
        ends[row + 1] = n_out

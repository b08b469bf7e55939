"""What each kind of edit would write at one place.

A proposal fills `draft.new` and returns `(end, n_new)`: the clean characters from `i` to `end`
become that many new ones. `NOTHING` means that the kind does not apply there.
"""

import numpy as np

from .characters import LOWER, UPPER, Characters
from .draft import MAX_WIDTH, SPACE, Draft, goes_on, kernel, survivor_after, uniform
from .rules import Rules

OPERATIONS = ("insert", "delete", "replace", "swap", "double", "case", "accents", "split", "join")
INSERT, DELETE, REPLACE, SWAP, DOUBLE, CASE, ACCENTS, SPLIT, JOIN, TABLE = range(10)
NOTHING = (-1, 0)


@kernel
def to_case(chars: Characters, code: int, upper: bool) -> int:
    if chars.category[code] == (LOWER if upper else UPPER) and chars.other_case[code]:
        return int(chars.other_case[code])
    return int(code)


@kernel
def in_capitals(chars: Characters, text: np.ndarray, i: int, end: int) -> bool:
    """Whether a letter added after this one is a capital: it is in NATO but not in Nato."""
    lower_next = end < len(text) and chars.category[text[end]] == LOWER
    return chars.category[text[i]] == UPPER and not lower_next


@kernel
def random_letter(chars: Characters, draft: Draft, text: np.ndarray, i: int, upper: bool) -> int:
    script = int(chars.script[text[i]])
    if script:
        low, high = chars.bounds[script - 1], chars.bounds[script]
        return to_case(
            chars, chars.alphabets[low + int(uniform(draft.state) * (high - low))], upper
        )
    near = min(max(i - 3 + int(uniform(draft.state) * 7), 0), len(text) - 1)
    usable = draft.width[near] > 0 and not chars.script[text[near]]
    return to_case(chars, text[near if usable else i], upper)


@kernel
def copy(draft: Draft, n_new: int, text: np.ndarray, start: int, end: int) -> int:
    for i in range(start, end):
        draft.new[n_new + i - start] = text[i]
    return n_new + end - start


@kernel
def propose(
    operation: int, chars: Characters, draft: Draft, text: np.ndarray, flags: np.ndarray, i: int
) -> tuple[int, int]:
    """An edit of one of the kinds that need no table."""
    if operation == JOIN:
        between_words = 0 < i < len(text) - 1 and draft.width[i - 1] and draft.width[i + 1]
        free = text[i] == SPACE and not flags[i]
        return (i + 1, 0) if between_words and free else NOTHING
    end, code, new = i + draft.width[i], text[i], draft.new
    if end <= i:
        return NOTHING
    if operation == DELETE:
        return end, 0
    if operation == REPLACE:
        new[0] = random_letter(chars, draft, text, i, chars.category[code] == UPPER)
        return end, 1
    if operation == SWAP:
        if not goes_on(draft, flags, end):
            return NOTHING
        stop = end + draft.width[end]
        return stop, copy(draft, copy(draft, 0, text, end, stop), text, i, end)
    n_new = copy(draft, 0, text, i, end)
    if operation == INSERT:
        upper = in_capitals(chars, text, i, end)
        letter = random_letter(chars, draft, text, i, upper)
        opens_word = i == 0 or draft.width[i - 1] == 0
        if opens_word and upper == (chars.category[code] == UPPER) and uniform(draft.state) < 0.5:
            new[0] = letter
            return end, copy(draft, 1, text, i, end)
        new[n_new] = letter
        return end, n_new + 1
    if operation == DOUBLE:
        return end, copy(draft, n_new, text, i, end)
    if operation == CASE and chars.other_case[code]:
        new[0] = chars.other_case[code]
        return end, n_new
    if operation == ACCENTS and chars.bare[code]:
        new[0] = chars.bare[code]
        return end, 1
    if operation == ACCENTS and n_new > 1 and 0x300 <= new[1] < 0x370:
        return end, 1
    if operation == SPLIT and survivor_after(draft, flags, end):
        new[n_new] = SPACE
        return end, n_new + 1
    return NOTHING


@kernel
def bisect(totals: np.ndarray, low: int, high: int, value: float) -> int:
    """The first place in [low, high) where the running total passes the value, or the last."""
    high -= 1
    while low < high:
        middle = (low + high) // 2
        if totals[middle] > value:
            high = middle
        else:
            low = middle + 1
    return low


@kernel
def rules_for(rules: Rules, kind: int, chars: Characters, code: int) -> tuple[int, int]:
    """The range of this kind's rules that start with this letter."""
    code = int(code) if rules.cased[kind] else to_case(chars, code, False)
    if code >= rules.first.shape[1] - 1:
        return 0, 0
    return int(rules.first[kind, code]), int(rules.first[kind, code + 1])


@kernel
def propose_rule(
    rules: Rules,
    kind: int,
    chars: Characters,
    draft: Draft,
    text: np.ndarray,
    flags: np.ndarray,
    i: int,
) -> tuple[int, int]:
    """Draw by weight one rule that starts with letter i, and keep it if the rest matches too."""
    low, high = rules_for(rules, kind, chars, text[i])
    if low == high:
        return NOTHING
    rule = bisect(rules.totals, low, high, uniform(draft.state) * rules.totals[high - 1])
    cased, end = rules.cased[kind], i
    while end - i < MAX_WIDTH and rules.sources[rule, end - i]:
        if (end > i and not goes_on(draft, flags, end)) or draft.width[end] != 1:
            return NOTHING
        code = int(text[end]) if cased else to_case(chars, text[end], False)
        if code != rules.sources[rule, end - i]:
            return NOTHING
        end += 1
    n_new = 0
    while n_new < MAX_WIDTH and rules.targets[rule, n_new]:
        code = int(rules.targets[rule, n_new])
        if not cased and i + n_new < end:
            code = to_case(chars, code, chars.category[text[i + n_new]] == UPPER)
        elif not cased:
            code = to_case(chars, code, in_capitals(chars, text, end - 1, end))
        draft.new[n_new] = code
        n_new += 1
    return end, n_new

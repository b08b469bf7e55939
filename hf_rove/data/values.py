"""Turn the cells of a row into the values of our columns, or say what is wrong with them."""

import ast
import json
import math
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from hf_rove.data.tags import convert_tags

LIST = re.compile(r"""\s*\[\s*(["'\d].*)?\]\s*""", re.DOTALL)
LABEL_SEPARATOR = re.compile(r"[|;,]")
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
SURROGATE = re.compile("[\ud800-\udfff]")


def as_written(value: Any) -> str:
    """A string as it is, and a number or a truth value as JSON spells it."""
    if isinstance(value, str):
        # Half an emoji, as in a tweet that was cut short, is not a character that Arrow can hold.
        return value if value.isascii() else SURROGATE.sub("\ufffd", value)
    if isinstance(value, int | float) and math.isfinite(value):
        return json.dumps(value)
    raise ValueError(f"expected text or a number, but found {value!r:.60}")


def is_list(value: Any) -> bool:
    """A list, or a cell that spells one, as pandas saves it."""
    return isinstance(value, list) or (isinstance(value, str) and bool(LIST.fullmatch(value)))


def as_list(value: Any, split: Callable[[str], list[str]] = str.split) -> list[Any]:
    if isinstance(value, list):
        return value
    if not is_list(value):
        return split(as_written(value))
    try:
        with suppress(json.JSONDecodeError):
            return json.loads(value)
        items = ast.literal_eval(value.strip())
    except (ValueError, SyntaxError):
        return split(value)
    if len(items) == 1 and re.search(r"""["']\s+["']""", value):  # Python would join them.
        raise ValueError(f"{value!r:.60} is a list without commas; save it as JSON")
    return list(items)


def _trimmed(label: Any) -> str:
    """Without the differences that nobody can see: outer spaces, and how an accent is stored."""
    return unicodedata.normalize("NFC", as_written(label).strip())


def as_label(value: Any) -> str:
    if not (label := _trimmed(value)):
        raise ValueError("the label is empty; fill it in or remove the row")
    return label


def as_one_label(value: Any) -> str:
    """For a column whose name, such as `labels`, leaves open how many a row has."""
    if LABEL_SEPARATOR.search(label := as_label(value)):
        raise ValueError(
            f"{label!r} could be one label or several; name its column with --column label=NAME "
            "for one, or --column labels=NAME for several"
        )
    return label


def as_labels(value: Any) -> list[str]:
    labels = map(_trimmed, as_list(value, LABEL_SEPARATOR.split))
    return list(dict.fromkeys(filter(None, labels)))


def is_number(value: Any) -> bool:
    return not isinstance(value, bool) and bool(NUMBER.fullmatch(str(value).strip()))


def as_score(value: Any) -> float:
    """A similarity score has no thousands, so a comma is a decimal comma."""
    if not is_number(value):
        raise ValueError(f"{value!r:.60} is not a number, as the other scores are; correct it")
    return float(str(value).replace(",", "."))


def as_tokens(value: Any) -> list[str]:
    tokens = [as_written(token) for token in as_list(value)]
    if "" in tokens:
        raise ValueError(f"token {tokens.index('') + 1} is empty; remove it, and its tag")
    return tokens


def as_tags(value: Any) -> list[str]:
    return convert_tags(as_list(value))


CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "text": as_written,
    "text1": as_written,
    "text2": as_written,
    "doc": as_written,
    "label": as_label,
    "labels": as_labels,
    "tokens": as_tokens,
    "tags": as_tags,
}

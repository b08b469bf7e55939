"""JSON Lines, and JSON files that hold one list of objects."""

import json
import re
from collections.abc import Iterator
from functools import partial

from hf_rove.data.columns import Named
from hf_rove.data.formats.record import Record, Row, TextFile
from hf_rove.limits import check_file_size

DECODER = json.JSONDecoder()
BETWEEN = re.compile(r"[\s,:]*")


def read_jsonl(file: TextFile, named: Named) -> Iterator[Record]:
    for number, line in enumerate(file, 1):
        place = f"line {number}"
        try:
            yield _record(place, line, json.loads(line)) if line.strip() else Record(place, line)
        except (json.JSONDecodeError, RecursionError) as error:
            raise ValueError(
                f"{place} is not JSON ({error}); write one whole object on each line"
            ) from error


def read_json(file: TextFile, named: Named) -> Iterator[Record]:
    """Unlike the other formats, a list is held in memory."""
    check_file_size(file.path)
    text = "".join(file)
    try:
        items = json.loads(text)
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(
            f"not one valid JSON list ({error}); mend it, or write an object on each line"
        ) from error
    done, position = 0, text.index("[") + 1
    for number, item in enumerate(items, 1):
        start, position = _next_value(text, position)
        yield Record(f"item {number}", text[done:start])
        yield _record(f"item {number}", text[start:position], item)
        done = position
    yield Record("the end", text[done:])


def _record(place: str, raw: str, value: object) -> Record:
    if not isinstance(value, dict):
        raise ValueError(f'{place} holds {raw.strip()[:40]}; write an object: {{"text": "..."}}')
    return Record(place, raw, value, partial(_rewrite, raw))


def _next_value(text: str, position: int) -> tuple[int, int]:
    """Where the next key or value of valid JSON starts and ends."""
    gap = BETWEEN.match(text, position)
    assert gap is not None
    return gap.end(), DECODER.raw_decode(text, gap.end())[1]


def _rewrite(raw: str, changes: Row) -> str:
    """Replace values in place, so that the other fields keep every digit and space."""
    pieces, done, position, last = [], 0, raw.index("{") + 1, len(raw.rstrip()[:-1].rstrip())
    while position < last:
        key_start, key_end = _next_value(raw, position)
        start, position = _next_value(raw, key_end)
        if (key := json.loads(raw[key_start:key_end])) in changes:
            escape = "\\u" in raw[start:position]
            pieces += [raw[done:start], json.dumps(changes[key], ensure_ascii=escape)]
            done = position
    return "".join(pieces) + raw[done:]

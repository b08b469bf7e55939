"""CoNLL: a token and its tag on each line, and an empty line after each sentence."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby

from hf_rove.data.columns import Named, plain
from hf_rove.data.formats.record import Record, Row, TextFile, no_formula
from hf_rove.data.tags import MISSING, TAG

HEADER = {"token", "tokens", "word", "words"}, {"tag", "tags", "label", "labels", "ner", "nertags"}
Line = tuple[int, str]  # its number and its text


def sentences(file: TextFile) -> Iterator[list[Line]]:
    """Runs of lines that are all blank or all not."""
    for _, lines in groupby(enumerate(file, 1), key=lambda line: not line[1].strip()):
        yield list(lines)


def split_line(line: str) -> list[str]:
    """Only ASCII separates: a token may be, or hold, a no-break space."""
    parts = line.strip(" \t\r\n").split("\t" if "\t" in line.strip() else " ")
    return [part.strip(" ") for part in parts if part.strip(" ")]


def is_token(line: str) -> bool:
    """Whether `line` has a tag in any column after the first."""
    return any(TAG.fullmatch(part) for part in split_line(line)[1:][-2:])


def is_comment(line: str) -> bool:
    """`#` is also a token, and then it has a tag."""
    return line.startswith("# ") and (" = " in line or not is_token(line))


def read_conll(file: TextFile, named: Named) -> Iterator[Record]:
    head = file.head()
    doc = -1 if any(line.startswith("-DOCSTART-") for line in head) else None
    width = token_at = tag_at = 0
    for block in sentences(file):
        place, raw = f"line {block[0][0]}", "".join(line for _, line in block)
        table: dict[int, list[str]] = {}  # by place in the block
        for index, (number, line) in enumerate(block):
            if not line.strip() or is_comment(line):
                continue
            parts = split_line(line)
            if parts[0] == "-DOCSTART-":
                doc = None if doc is None else doc + 1
                continue
            if not width:
                width, (token_at, tag_at) = len(parts), _positions(head, len(parts), named)
                if plain(parts[token_at]) in HEADER[0] and plain(parts[tag_at]) in HEADER[1]:
                    continue
            if len(parts) != width or not (
                parts[tag_at] == MISSING or TAG.fullmatch(parts[tag_at])
            ):
                raise ValueError(
                    f"line {number} is {line.strip()[:80]!r}; write {max(width, 2)} columns, with "
                    f"a tag such as O or B-PER in column {max(tag_at, 1) + 1}"
                )
            table[index] = parts
        if not table:
            yield Record(place, raw)
            continue
        fields: Row = {"tokens": [parts[token_at] for parts in table.values()]}
        fields["tags"] = [parts[tag_at] for parts in table.values()]
        if doc is not None:
            fields["doc"] = doc
        yield Record(place, raw, fields, partial(_rewrite, block, table, token_at))


def _positions(head: list[str], width: int, named: Named) -> tuple[int, int]:
    """The token is first, or second after a running number, and the tag is last."""
    firsts = [split_line(line)[0] for line in head if not is_comment(line)]
    counted = all(first.isdigit() or first == "-DOCSTART-" for first in firsts[1:])
    numbered = width > 2 and counted and "1" in firsts
    token, tag = named.get("tokens", 1 + numbered), named.get("tags", width)
    if not (isinstance(token, int) and isinstance(tag, int) and max(token, tag) <= width):
        raise ValueError(
            f"cannot take columns {token!r} and {tag!r} from a CoNLL file; give numbers from 1 "
            f"to {width}, as in --column tokens=1"
        )
    return token - 1, tag - 1


def _rewrite(block: list[Line], table: dict[int, list[str]], token_at: int, changes: Row) -> str:
    lines = [line for _, line in block]
    for (index, parts), token in zip(table.items(), changes["tokens"], strict=True):
        line, start = lines[index], 0
        for part in parts[:token_at]:
            start = line.index(part, start) + len(part)
        old = parts[token_at]
        lines[index] = line[:start] + line[start:].replace(old, no_formula(old, token), 1)
    return "".join(lines)

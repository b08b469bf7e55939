"""CoNLL-U, the format of Universal Dependencies.

A row holds a sentence's syntactic words. Lines for contractions (`1-2`) and for empty nodes (`8.1`)
are not words. `heads` count from 1, with 0 for the root, as in the file.
"""

import re
from collections.abc import Iterator
from functools import partial

from hf_rove.data.columns import Named
from hf_rove.data.formats.conll import Line, sentences
from hf_rove.data.formats.record import Record, Row, TextFile, split_ending

WORD_LINE = re.compile(r"\d+([-.]\d+)?(\t[^\t]*){5}\t(\d+|_)(\t[^\t]*){3}")
TEXT_LINE = re.compile(r"(#\s*text\s*=\s*)(.*)")
POSITIONS = {"tokens": 1, "lemmas": 2, "upos": 3, "xpos": 4, "feats": 5, "deps": 7, "misc": 9}


def read_conllu(file: TextFile, named: Named) -> Iterator[Record]:
    for block in sentences(file):
        place, raw = f"line {block[0][0]}", "".join(line for _, line in block)
        table = []
        for number, line in block:
            if line.strip() and not line.lstrip().startswith("#"):
                if not WORD_LINE.fullmatch(line.strip()):
                    raise ValueError(
                        f"line {number} is {line.strip()[:80]!r}; CoNLL-U has ten columns "
                        "separated by tabs, with numbers for the word and its head"
                    )
                table.append(line.strip().split("\t"))
        words = [cells for cells in table if cells[0].isdigit()]
        if not words:
            yield Record(place, raw)
            continue
        heads = [None if cells[6] == "_" else int(cells[6]) for cells in words]
        in_order = all(int(cells[0]) == number for number, cells in enumerate(words, 1))
        if not in_order or max(head or 0 for head in heads) > len(words):
            raise ValueError(
                f"{place}: this sentence's words and heads are not numbered 1 to {len(words)}; "
                "look for a lost word, or a missing empty line between two sentences"
            )
        fields: Row = {name: [cells[at] for cells in words] for name, at in POSITIONS.items()}
        text, spaces = _surface(table)
        fields |= {"heads": heads, "text": text, "spaces": spaces}
        yield Record(place, raw, fields, partial(_rewrite, block))


def _covered(cells: list[str]) -> range:
    """The numbers of the words that a line stands for."""
    first, _, last = cells[0].partition("-")
    return range(0) if "." in first else range(int(first), int(last or first) + 1)


def _surface(table: list[list[str]]) -> tuple[str, list[bool]]:
    """The sentence as it was written, and whether a space follows each word."""
    text = ""
    spaces: list[bool] = []
    for cells in table:
        if (words := _covered(cells)) and words[0] > len(spaces):
            space = "SpaceAfter=No" not in cells[9].split("|")
            text += cells[1] + " " * space
            spaces += [False] * (min(len(words), len(table)) - 1) + [space]
    return text.rstrip(" "), spaces


def _rewrite(block: list[Line], changes: Row) -> str:
    """Replace the words, and with them the contractions that they spell and the `# text` line."""
    lines = [split_ending(line) for _, line in block]
    cells_of = [content.strip().split("\t") for content, _ in lines]
    table = [cells for cells in cells_of if not cells[0].startswith("#")]
    old, new = [cells[1] for cells in table if cells[0].isdigit()], changes["tokens"]
    for cells in table:
        words = slice(_covered(cells).start - 1, _covered(cells).stop - 1)
        if cells[1] == "".join(old[words]):
            cells[1] = "".join(new[words])
    written = []
    for (content, ending), cells in zip(lines, cells_of, strict=True):
        if comment := TEXT_LINE.fullmatch(content):
            content = comment[1] + _surface(table)[0]
        elif not cells[0].startswith("#"):
            content = "\t".join(cells)
        written.append(content + ending)
    return "".join(written)

"""How a table's cells are separated and quoted: splitting a row, and writing it back."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile, islice
from typing import NamedTuple

from clevercsv import Detector

from hf_rove.data.formats.record import TextFile, no_formula, split_ending
from hf_rove.limits import MAX_CHARACTERS

SEPARATORS = ",;\t|"


class Dialect(NamedTuple):
    separator: str
    quoting: bool  # In many TSV files a quote is only text.
    padded: bool  # A space follows each separator.

    def rows(self, lines: Iterable[str], offset: int) -> Iterator[tuple[str, str, list[str]]]:
        """Each row's place, its text as written, and its cells. `offset` lines came before."""
        taken: list[str] = []

        def remembered() -> Iterator[str]:
            for line in lines:
                taken.append(line)
                yield line

        csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))
        reader = csv.reader(
            remembered(),
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoting else csv.QUOTE_NONE,
            skipinitialspace=self.padded,
            strict=True,
        )
        try:
            for cells in reader:
                yield f"line {offset + 1}", "".join(taken), cells
                offset += len(taken)
                taken.clear()
        except csv.Error as error:
            raise ValueError(
                f"line {offset + 1}: a quoted cell does not end as it should ({error}); "
                'close the quote, and write a quote inside it as ""'
            ) from error

    def replace(self, raw: str, cells: list[str], changes: dict[int, str]) -> str:
        """The row with some cells replaced, and all else as it was written, quotes included."""
        written, position = [], 0
        for index, old in enumerate(cells):
            start = position
            while self.padded and raw.startswith(" ", position):
                position += 1
            padding, quoted = raw[start:position], self.quoting and raw.startswith('"', position)
            position += len(old) + (old.count('"') + 2 if quoted else 0) + 1
            new = no_formula(old, changes.get(index, old))
            if quoted or re.search(f"[{self.separator}\r\n]", new) or new[:1] == '"' != old[:1]:
                new = '"' + new.replace('"', '""') + '"' if self.quoting else old
            written.append(padding + new)
        return self.separator.join(written) + split_ending(raw)[1]


def find_dialect(file: TextFile, start: int, first: str) -> Dialect:
    """The dialect of a table whose `first` line comes after `start` others."""
    found = [separator for separator in SEPARATORS if separator in first] or [","]
    sniffed = len(found) > 1 and Detector().detect(_sample(islice(file, start, None)), found)
    separator = (sniffed and sniffed.delimiter) or found[0]
    quoting = True
    if separator == "\t":
        sample = _sample(dropwhile(lambda line: '"' not in line, islice(file, start, None)))
        with_quotes = sample and Detector().detect(sample, [separator])
        quoting = bool(with_quotes and with_quotes.quotechar == '"')
    padded = 0 < first.count(separator) == first.count(separator + " ")
    return Dialect(separator, quoting, padded)


def _sample(lines: Iterable[str]) -> str:
    """Whole lines, since half a quoted cell would look like bare quotes."""
    sample = ""
    for line in islice(lines, 300):
        sample += line.replace("\0", "")  # CleverCSV refuses it
        if len(sample) > 50_000:
            break
    return sample

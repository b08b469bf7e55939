"""The sizes past which input is refused. docs/limits.md states them."""

from pathlib import Path

MAX_CHARACTERS = 10_000_000  # in a text, a line or a cell
MAX_WORDS = 2_000_000  # in a text
MAX_FILE_BYTES = 2 << 30  # of a file that is read whole


def check_length(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise ValueError(
            f"a text has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}; split it"
        )


def check_file_size(path: Path) -> None:
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise ValueError(
            f"it has {size:,} bytes, and the limit for a file that is read whole is "
            f"{MAX_FILE_BYTES:,}; give a sample of it"
        )

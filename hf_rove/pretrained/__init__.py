"""The checkpoints that ship in the package."""

from pathlib import Path
from typing import Any

_FOLDER = Path(__file__).parent
NAMES = ("rove-en", "rove-multi")


def pretrained_path(name: str) -> str:
    """The folder of a shipped checkpoint, for tools that do not know its name."""
    if name not in NAMES:
        raise ValueError(f"no checkpoint called {name!r} ships with RoVe; choose from {NAMES}")
    return str(_FOLDER / name)


def checkpoint_for(language: str | None) -> str:
    """The shipped checkpoint that suits a language code."""
    return "rove-en" if language == "en" else "rove-multi"


def locate(name: Any) -> Any:
    """Turn a shipped name into its folder. A local folder of that name comes first."""
    return pretrained_path(name) if name in NAMES and not Path(name).is_dir() else name

"""Calibrated, seeded typos with offset maps. Imports neither torch nor transformers."""

from .aligned import Aligned
from .core import Noise
from .kinds import KINDS, PRESETS
from .learned import EditTable
from .measure import edit_rate

__all__ = ["KINDS", "PRESETS", "Aligned", "EditTable", "Noise", "edit_rate"]

"""A text of any length as a fixed number of rows (Wang et al., 2025)."""

from hf_rove.projection.core import Projection

__all__ = ["Projection"]

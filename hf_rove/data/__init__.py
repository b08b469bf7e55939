"""The one reader of users' files: any supported format in, the same few columns out."""

from hf_rove.data.columns import TASKS, Columns, task_of
from hf_rove.data.reader import read, stream
from hf_rove.data.sources import Source, splits
from hf_rove.data.splitting import hold_out

__all__ = [
    "TASKS",
    "Columns",
    "Source",
    "hold_out",
    "read",
    "splits",
    "stream",
    "task_of",
]

"""The tasks. To add one, subclass `Task` and list it in `TASKS`."""

import inspect
from collections.abc import Mapping
from typing import Any

from datasets import Dataset

from hf_rove.data import task_of
from hf_rove.data.formats.arrow import read_rows
from hf_rove.data.reader import collect, convert_rows
from hf_rove.evaluation.tasks.aspects import Aspects
from hf_rove.evaluation.tasks.base import Predictor, Sample, Task
from hf_rove.evaluation.tasks.classification import Classification
from hf_rove.evaluation.tasks.ranking import Ranking
from hf_rove.evaluation.tasks.similarity import Similarity
from hf_rove.evaluation.tasks.tokens import Entities, Tagging

__all__ = ["TASKS", "Predictor", "Sample", "Task", "make_task", "reader_task"]

# Where two tasks read the same columns, the first is the one inferred.
TASKS: dict[str, type[Task]] = {
    task.name: task for task in (Classification, Entities, Similarity, Tagging, Ranking, Aspects)
}


def reader_task(name: str | None) -> str | None:
    """The `task` to pass to `hf_rove.data.read` for one of ours."""
    if name is not None and name not in TASKS:
        raise ValueError(f"cannot evaluate the task {name!r}; choose from {', '.join(TASKS)}")
    return name and TASKS[name].reads


def make_task(data: Any, name: str | None, options: Mapping[str, Any]) -> Task:
    """`data` is a Dataset, a mapping of columns or a list of rows."""
    if not isinstance(data, Dataset):
        data = Dataset.from_dict(data) if isinstance(data, Mapping) else Dataset.from_list(data)
    if not len(data):
        raise ValueError("the data has no rows; pass some labelled ones")
    reads = reader_task(name)
    if reads != Tagging.reads:  # Tagging needs only two of a treebank's columns.
        data = collect(convert_rows(read_rows(data.to_list(), data.features, reads), reads, {}))
    found = [task for task in TASKS.values() if task.reads == task_of(data)]
    if not name and not found:
        raise ValueError(
            f"the data has only {', '.join(data.column_names)} and no labels to score against; "
            "name their column, as in --column label=NAME"
        )
    task: Any = TASKS[name] if name else found[0]
    if unknown := set(options) - set(inspect.signature(task).parameters):
        raise ValueError(
            f"the {task.name} task has no option {', '.join(sorted(unknown))}; leave it out"
        )
    return task(data.to_dict(), **options)

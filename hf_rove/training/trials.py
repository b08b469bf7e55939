"""Run many independent trials side by side, and keep each result as soon as it is there."""

import hashlib
import json
import time
import traceback
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple

from joblib import effective_n_jobs
from joblib.externals.loky import ProcessPoolExecutor
from tqdm.auto import tqdm

from hf_rove.files import atomic_file

VERSION = 1
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Outcome(NamedTuple):
    result: Any
    seconds: float  # of CPU time
    error: str | None = None


def fingerprint(value: Any) -> str:
    """A short name for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def run_trials(
    function: Callable[[Any], Any], trials: Sequence[Any], folder: Path, n_jobs: int = -1
) -> list[Outcome]:
    """`function(trial)` for each trial whose result is not yet in `folder`.

    A trial is JSON data that names everything on which its result depends, and so is the result.
    A trial that raises, or kills its worker, gives an `error` and is tried again by the next call.
    `n_jobs` counts processes, of one thread each, as in scikit-learn; 1 stays in this process.
    """
    paths = [folder / f"{fingerprint(trial)}.json" for trial in trials]
    outcomes = {path: _load(path) for path in paths if path.exists()}
    todo = {path: trial for path, trial in zip(paths, trials, strict=True) if path not in outcomes}
    n_jobs, total = effective_n_jobs(n_jobs), len(outcomes) + len(todo)
    with tqdm(desc="Trials", total=total, initial=len(outcomes), leave=False, disable=None) as bar:

        def settle(run: Callable[..., Outcome], path: Path) -> None:
            outcomes[path] = run(function, todo[path], path)
            bar.update()

        if n_jobs == 1:
            for path in todo:
                settle(_attempt, path)
        else:
            with ExitStack() as stack:
                stack.enter_context(warnings.catch_warnings())
                # loky says so when it renews a worker whose memory has grown, which loses nothing.
                warnings.filterwarnings("ignore", "A worker stopped")
                threads = ThreadPoolExecutor(n_jobs)
                stack.callback(threads.shutdown, wait=False, cancel_futures=True)
                workers = _Workers(n_jobs, stack)
                list(threads.map(lambda path: settle(workers.attempt, path), todo))
    return [outcomes[path] for path in paths]


class _Workers:
    """Each worker has a pool of its own, since one that dies takes its whole pool with it."""

    def __init__(self, n_workers: int, stack: ExitStack) -> None:
        self.stack, self.idle = stack, SimpleQueue[Any]()
        for _ in range(n_workers):
            self.idle.put(self._start())

    def _start(self) -> Any:
        pool = ProcessPoolExecutor(1, env=_ONE_THREAD)
        self.stack.push(lambda error, *_: pool.shutdown(kill_workers=error is not None))
        return pool

    def attempt(self, *arguments: Any) -> Outcome:
        pool = self.idle.get()
        try:
            return pool.submit(_attempt, *arguments).result()
        except BrokenExecutor as error:
            pool = self._start()
            return Outcome(None, 0.0, str(error))
        finally:
            self.idle.put(pool)


def _attempt(function: Callable[[Any], Any], trial: Any, path: Path) -> Outcome:
    start = time.process_time()
    try:
        result = function(trial)
    except (Exception, SystemExit):
        return Outcome(None, time.process_time() - start, traceback.format_exc())
    stored = {"version": VERSION, "trial": trial, "result": result}
    with atomic_file(path) as draft:
        draft.write_text(json.dumps(stored | {"seconds": time.process_time() - start}))
    return _load(path)


def _load(path: Path) -> Outcome:
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] != VERSION:
            raise ValueError(f"it has version {stored['version']!r}, not {VERSION}")
        return Outcome(stored["result"], stored["seconds"])
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"cannot read {path} ({error}); delete it to run it again") from error

"""Share a kernel's work among threads. The kernels hold no GIL."""

from collections.abc import Callable
from itertools import pairwise
from threading import Thread

import torch

_LEAST = 512  # rows that are worth a thread


def in_parts(work: Callable[[int, int], object], n_rows: int) -> None:
    """Call `work(first, end)` on runs of the rows, on as many threads as torch may use."""
    n_parts = min(n_rows // _LEAST, torch.get_num_threads()) if n_rows >= 2 * _LEAST else 1
    if n_parts == 1:
        work(0, n_rows)
        return
    own, *others = pairwise(n_rows * part // n_parts for part in range(n_parts + 1))
    errors: list[BaseException] = []

    def run(*bounds: int) -> None:
        try:
            work(*bounds)
        except BaseException as error:
            errors.append(error)

    # Not a pool: a kept one would not survive a fork, and none takes work once main has ended.
    threads = [Thread(target=run, args=bounds) for bounds in others]
    for thread in threads:
        thread.start()
    run(*own)
    for thread in threads:
        thread.join()
    if errors:
        raise errors[0]

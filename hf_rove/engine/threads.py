"""Share a kernel's work among threads. The kernels hold no GIL."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import torch

_LEAST = 512  # rows that are worth a thread


def in_parts(work: Callable[[int, int], object], n_rows: int) -> None:
    """Call `work(first, end)` on runs of the rows, on as many threads as torch may use."""
    n_parts = min(n_rows // _LEAST, torch.get_num_threads()) if n_rows >= 2 * _LEAST else 1
    if n_parts == 1:
        work(0, n_rows)
        return
    own, *others = pairwise(n_rows * part // n_parts for part in range(n_parts + 1))
    with ThreadPoolExecutor(len(others)) as pool:  # a pool that is kept would not survive a fork
        futures = [pool.submit(work, *bounds) for bounds in others]
        work(*own)
        for future in futures:
            future.result()

"""numba's disk cache, made to work from a read-only install and to notice every upgrade."""

import hashlib
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching


class KernelCache(caching.NullCache):
    """Writes where numba would, if anywhere, and also reads what lies beside the source.

    So an image that was warmed as it was built starts warm, whoever runs it.
    """

    def __init__(self, function: Any) -> None:
        self.places = [_ReadOnlyCache(function)]
        with suppress(RuntimeError):  # no folder can be written to
            self.places.insert(0, caching.FunctionCache(function))
        for place in self.places:
            place._cache_file._source_stamp = (
                _stamp(function.__module__),
                numba.config.BOUNDSCHECK,
            )

    def load_overload(self, *key: Any) -> Any:
        return next(filter(None, (place.load_overload(*key) for place in self.places)), None)

    def save_overload(self, *result: Any) -> None:
        if len(self.places) > 1:
            with suppress(OSError):  # a full disk costs only the next start's time
                self.places[0].save_overload(*result)


class _ReadOnlyLocator(caching.InTreeCacheLocator):
    def ensure_cache_path(self) -> None:
        """It is only read."""


class _ReadOnlyImpl(caching.CompileResultCacheImpl):
    _locator_classes = [_ReadOnlyLocator]


class _ReadOnlyCache(caching.FunctionCache):
    _impl_class = _ReadOnlyImpl


@cache
def _stamp(name: str) -> str:
    """numba's own covers one file, but a kernel holds the kernels and numbers that it imports."""
    module = sys.modules[name]
    digest = hashlib.sha256(Path(str(module.__file__)).read_bytes())
    for key, value in vars(module).items():
        if isinstance(value, int | float) and key.isupper():
            digest.update(repr(value).encode())
        elif type(value).__module__.startswith("numba") and value.__module__ != name:
            home = value.__module__
            digest.update(_stamp(home).encode() if home.startswith("hf_rove") else b"")
    return digest.hexdigest()

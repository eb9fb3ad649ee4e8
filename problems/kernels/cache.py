"""numba's cache of compiled kernels, extended to work where files cannot be written.

numba itself ignores a folder that it cannot write, even one that holds the kernels, and raises if it can write none.
"""

import contextlib
import logging
import os
from collections.abc import Callable
from functools import cache
from typing import Any

from filelock import FileLock
from numba.core import caching

logger = logging.getLogger("greedyq.kernels")


class _ReadOnlyLocator:
    """Accepts a locator's folder without writing to it."""

    def ensure_cache_path(self) -> None:
        pass


class _ChosenFolder(_ReadOnlyLocator, caching.UserProvidedCacheLocator):
    """`NUMBA_CACHE_DIR`, if it is set."""


class _SourceFolder(_ReadOnlyLocator, caching.InTreeCacheLocator):
    """The `__pycache__` beside the kernel's source."""


class _ReadOnlyCache(caching.FunctionCache):
    class _impl_class(caching.CompileResultCacheImpl):  # noqa: N801
        _locator_classes = _ChosenFolder, _SourceFolder


class KernelCache(caching.NullCache):
    """Loads from numba's preferred folder even if it is read-only, and saves in the first folder that is writable."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._readable, self._writable = [], None
        with contextlib.suppress(RuntimeError):  # raised if no folder suits
            self._readable.append(_ReadOnlyCache(function))
        with contextlib.suppress(RuntimeError):
            self._writable = caching.FunctionCache(function)
            if all(other.cache_path != self._writable.cache_path for other in self._readable):
                self._readable.append(self._writable)

    @property
    def cache_path(self) -> str | None:
        """The folder in which a newly compiled kernel is saved, if there is one."""
        return self._writable and self._writable.cache_path

    def load_overload(self, signature: Any, context: Any) -> Any:
        for folder in self._readable:
            with contextlib.suppress(OSError):
                if (compiled := folder.load_overload(signature, context)) is not None:
                    return compiled
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if self._writable is not None:
            # Without the lock, two processes could give the same file name to different signatures of a kernel.
            with contextlib.suppress(OSError), FileLock(os.path.join(self._writable.cache_path, "kernels.lock")):
                self._writable.save_overload(signature, compiled)
                return
        _warn_once()


@cache
def _warn_once() -> None:
    logger.warning(
        "the compiled kernels cannot be saved, so every start compiles them: set NUMBA_CACHE_DIR to a writable folder"
    )

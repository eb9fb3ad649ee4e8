"""numba's cache of compiled kernels, keyed on all of a kernel's sources, and usable where files cannot be written.

numba itself ignores a folder that it cannot write, even one that holds the kernels, and raises if it can write none.
A kernel's files are named `module.kernel-fingerprint.py311.*`, so the files of other sources are never even opened.
"""

import contextlib
import inspect
import logging
import os
import re
import sys
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from numba.core import caching
from numba.core.runtime import rtsys

from greedyq.problems.kernels.fingerprint import fingerprint

logger = logging.getLogger("greedyq.kernels")

_WAIT_SECONDS = 10  # for another process to compile a kernel; it may have been suspended
_PYTHON = f"py{sys.version_info.major}{sys.version_info.minor}"
_FILE_NAME = re.compile(rf"(?P<module>\w+)\.(?P<kernel>\w+)-(?P<fingerprint>\w+)\.{_PYTHON}\..*nb[ic]")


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


class _WritableCache(caching.FunctionCache):
    class _impl_class(caching.CompileResultCacheImpl):  # noqa: N801
        def reduce(self, compiled: Any) -> tuple[Any, ...]:
            """Leave out the empty environments of numba's own functions. Loading one imports its module, and SciPy."""
            *parts, environments = super().reduce(compiled)
            needed = [one for one in environments if one.consts or not one.globals["__name__"].startswith("numba.")]
            return *parts, tuple(needed)


class KernelCache(caching.NullCache):
    """Loads from numba's preferred folder even if it is read-only, and saves in the first folder that is writable."""

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel
        self._source = Path(inspect.getfile(kernel.py_func))
        self._locks = contextlib.ExitStack()

    @property
    def cache_path(self) -> str | None:
        """The folder in which a newly compiled kernel is saved, if there is one."""
        return self._writable and self._writable.cache_path

    def load_overload(self, signature: Any, context: Any) -> Any:
        """If the kernel must be compiled, first wait for any process that is compiling it. Call `unlock` afterwards."""
        # numba's public method would first import its whole compiler. Compiled code needs only the memory manager.
        rtsys.initialize(context)
        if (compiled := self._load(signature, context)) is not None or self._writable is None:
            return compiled
        from filelock import FileLock  # imported late, because it is slow to import and few runs compile

        name = f"{self._source.stem}.{self._kernel.__name__}.lock"
        with contextlib.suppress(OSError):  # which includes the timeout
            self._locks.enter_context(FileLock(os.path.join(self._writable.cache_path, name), _WAIT_SECONDS))
        return self._load(signature, context)

    def unlock(self) -> None:
        self._locks.close()

    def save_overload(self, signature: Any, compiled: Any) -> None:
        from filelock import FileLock

        if self._writable is not None:
            # Without the lock, two processes could give the same file name to different signatures of a kernel.
            with contextlib.suppress(OSError), FileLock(os.path.join(self._writable.cache_path, "kernels.lock")):
                self._writable.save_overload(signature, compiled)
                self._delete_stale_files(Path(self._writable.cache_path))
                return
        _warn_once()

    def _load(self, signature: Any, context: Any) -> Any:
        for folder in filter(None, (self._read_only, self._writable)):
            with contextlib.suppress(OSError):
                if (compiled := folder._load_overload(signature, context)) is not None:
                    return compiled
        return None

    @cached_property
    def _fingerprint(self) -> str:
        return fingerprint(self._kernel)

    @cached_property
    def _read_only(self) -> Any:
        return self._open(_ReadOnlyCache)

    @cached_property
    def _writable(self) -> Any:
        return self._open(_WritableCache)

    def _open(self, kind: type) -> Any:
        try:
            folder = kind(self._kernel.py_func)
        except RuntimeError:  # no folder suits
            return None
        name = f"{self._source.stem}.{self._kernel.__name__}-{self._fingerprint}.{_PYTHON}"
        folder._cache_file = caching.IndexDataCacheFile(folder.cache_path, name, self._fingerprint)
        return folder

    def _delete_stale_files(self, folder: Path) -> None:
        """Delete this kernel's files from other sources, and those of kernels that its package no longer has."""
        defined = cache(lambda module: _functions_in(self._source.with_stem(module)))
        for name in filter(None, map(_FILE_NAME.fullmatch, os.listdir(folder))):
            if (name["module"], name["kernel"]) == (self._source.stem, self._kernel.__name__):
                stale = name["fingerprint"] != self._fingerprint
            else:
                stale = name["kernel"] not in defined(name["module"])
            if stale:
                with contextlib.suppress(OSError):
                    os.unlink(folder / name.string)


def _functions_in(source: Path) -> list[str]:
    return re.findall(r"def (\w+)", source.read_text("utf-8")) if source.exists() else []


@cache
def _warn_once() -> None:
    logger.warning(
        "the compiled kernels cannot be saved, so every start compiles them: set NUMBA_CACHE_DIR to a writable folder"
    )

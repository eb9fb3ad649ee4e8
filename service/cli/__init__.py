"""The `greedyq` command's process. Starting and ending it is most of a small job's wait."""

import atexit
import gc
import io
import os
import signal
import sys
from importlib import import_module

from greedyq.solvers.cores import limit_library_threads

_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_OBJECTS_OF_IMPORTS = 500_000  # the threshold for `greedyq solve`, so high that no collection runs during its imports


def main() -> None:
    limit_library_threads()
    # Nearly all objects come from imports and last, so frequent collections, and one at exit, would only take time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    if sys.platform == "win32" and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a pipe or file would get a code page, which lacks most characters
    if sys.argv[1:2] != ["solve"]:
        return _run()
    try:
        _shorten_imports()
        _run()
    except KeyboardInterrupt:  # during the imports, before typer can handle it
        os._exit(128 + signal.SIGINT)
    except SystemExit as ended:
        # A normal exit frees every object, and after Ctrl-C it is unsafe, since a native solver may still be running.
        # Nothing is left to flush, because typer and rich flush all that they print.
        os._exit(int(ended.code or 0))


def _run() -> None:
    from greedyq.service.cli.commands import app

    app()


def _shorten_imports() -> None:
    gc.set_threshold(_OBJECTS_OF_IMPORTS)
    sys.modules.setdefault("pyarrow", None)  # type: ignore[arg-type]  # no reader needs it, but pandas would import it
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # looking for them reads every installed package's metadata
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")  # an idle thread spins for 2^20 cycles, not for 2^26 or more
    import_module("numpy.typing")  # it takes longer once pydantic has brought in typing_extensions

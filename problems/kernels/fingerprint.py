"""A digest of everything that is compiled into a kernel, by which its cached code is found.

numba's own key covers the kernel's file alone. But the compiled code also holds the helpers that the kernel calls, the
values of the constants that they read, and the order of the fields in their named tuples, from whichever file.
The digest is of the loaded objects, so it stays true if a file changes under a running process.
"""

import inspect
from collections.abc import Callable, Iterator, Mapping
from enum import Enum, EnumType
from hashlib import blake2b
from numbers import Number
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, get_args

import numba
import numpy as np
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic

# This folder sets the compiler's options and overloads operators. Every kernel depends on that without naming it.
_COMPILER_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("[!.]*.py")))
_COMPILER_DIGEST = blake2b(_COMPILER_SOURCES).hexdigest()
_PLAIN_VALUES = Number, str, bytes, Enum, np.generic, np.dtype, numba.types.Type


def fingerprint(kernel: Dispatcher) -> str:
    """Call this once the kernel's module is loaded, since a kernel may call a helper that is defined below it."""
    parts = [_COMPILER_DIGEST, numba.__version__, bool(numba.config.BOUNDSCHECK), *_describe(kernel, set())]
    return blake2b(repr(parts).encode(), digest_size=8).hexdigest()


def _describe(value: Any, seen: set[object]) -> Iterator[object]:
    """Yield what the compiler can see of a value, in a form that is the same in every process."""
    if isinstance(value, _PLAIN_VALUES):
        yield repr(value)
    elif isinstance(value, np.ndarray):
        yield value.dtype.str, value.shape, blake2b(value.tobytes()).hexdigest()
    elif isinstance(value, tuple):
        yield len(value), getattr(value, "_fields", None)
        for item in value:
            yield from _describe(item, seen)
    elif isinstance(value, EnumType):
        yield repr(value.__members__)
    elif isinstance(value, _Intrinsic):
        yield value.__name__, Path(inspect.getfile(inspect.unwrap(value))).read_bytes()
    elif get_args(value):  # an annotation, such as `tuple[Heap, int]`
        yield from _describe(get_args(value), seen)
    else:
        yield getattr(value, "__module__", None), getattr(value, "__name__", type(value).__name__)
        is_named_tuple = isinstance(value, type) and hasattr(value, "_fields")
        if (is_named_tuple or isinstance(value, Dispatcher)) and value not in seen:
            seen.add(value)
            yield from _named_tuple(value, seen) if is_named_tuple else _compiled_function(value, seen)


def _named_tuple(kind: Any, seen: set[object]) -> Iterator[object]:
    yield kind._fields
    yield from _describe((*kind.__annotations__.values(), *kind._field_defaults.values()), seen)


def _compiled_function(dispatcher: Dispatcher, seen: set[object]) -> Iterator[object]:
    """The annotations name the tuples that the function is passed, which its code may never mention."""
    function: Callable[..., object] = dispatcher.py_func
    enclosed = tuple(cell.cell_contents for cell in function.__closure__ or ())
    yield sorted(dispatcher.targetoptions.items())
    yield from _describe((function.__defaults__, enclosed, *function.__annotations__.values()), seen)
    yield from _code(function.__code__, function.__globals__, seen)


def _code(code: CodeType, namespace: Mapping[str, Any], seen: set[object]) -> Iterator[object]:
    yield code.co_code, code.co_names, code.co_varnames
    for constant in code.co_consts:
        yield from _code(constant, namespace, seen) if isinstance(constant, CodeType) else [constant]
    for name in code.co_names:
        if name not in namespace:
            continue
        value = namespace[name]
        yield from _describe(value, seen)
        if isinstance(value, ModuleType) and value is not np:  # NumPy's attributes appear as they are first used
            yield from _describe(tuple(vars(value).get(attribute) for attribute in code.co_names), seen)

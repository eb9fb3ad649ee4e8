"""Has LLVM optimize a helper only as a part of its kernel, and make machine code only for what Python calls.

numba optimizes every function and makes machine code for it, even one of its own that only other functions call. It
does all that again in each caller, which gets its own copy of the function.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba.core import codegen, registry

_WRAPPER = "wrapper"  # numba's name for the module of the function that converts a kernel's arguments and result
_C_WRAPPER = "cfunc_wrapper"  # that for a function pointer, which numba adds even to each of its own functions
_ENVIRONMENT = "_ZN08NumbaEnv"  # the prefix of a variable that numba sets once a function is compiled


def compile_function(lazily: bool, compile_with_numba: Callable[..., Any], *arguments: Any) -> Any:
    """Compile a function and those that it calls. The caller holds numba's lock, so nothing else compiles meanwhile."""
    generator = registry.cpu_target.target_context.codegen()
    before = generator._library_class
    generator._library_class = _LazyLibrary if lazily else codegen.JITCodeLibrary
    try:
        return compile_with_numba(*arguments)
    finally:
        generator._library_class = before


class _LazyLibrary(codegen.JITCodeLibrary):
    """The code of one function, with that of the functions that it calls."""

    _is_helper = False  # a library from the cache gets no module, and is always a kernel's

    def add_ir_module(self, module: ir.Module) -> None:
        if module.name != _C_WRAPPER:
            self._is_helper = module.name != _WRAPPER  # a kernel's wrapper is its last module
            super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        if not self._is_helper:
            super()._optimize_final_module()

    def _finalize_final_module(self) -> None:
        if not self._is_helper:
            super()._finalize_final_module()
            return
        self._finalize_dynamic_globals()
        variables = (str(one) for one in self._final_module.global_variables if one.name.startswith(_ENVIRONMENT))
        self._codegen._add_module(binding.parse_assembly("\n".join(variables)))
        self._finalized = True

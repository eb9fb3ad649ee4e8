"""Has LLVM optimize a kernel once, and make machine code only for what Python calls.

numba optimizes every function twice and makes machine code for it, even for a helper that only other functions call.
It does all that again in each caller, which gets its own copy of the helper. Leaving those steps out of a helper's turn
saves about a quarter of the time to compile.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba.core import codegen, registry

_WRAPPER = "wrapper"  # numba's name for the module of the function that converts a kernel's arguments and result
_C_WRAPPER = "cfunc_wrapper"  # that for a function pointer, which numba adds even to each of its own functions
_ENVIRONMENT = "_ZN08NumbaEnv"  # the prefix of a variable that numba sets once a function is compiled


def linking_lazily(compile_kernel: Callable[..., Any], *arguments: Any) -> Any:
    """Compile a kernel and its helpers. The caller holds numba's lock, so no other code is compiled meanwhile."""
    generator = registry.cpu_target.target_context.codegen()
    usual = generator._library_class
    generator._library_class = _Library
    try:
        return compile_kernel(*arguments)
    finally:
        generator._library_class = usual


class _Library(codegen.JITCodeLibrary):
    """The code of one function, with that of the functions that it calls."""

    _is_helper = False  # a library from the cache gets no module, and is always a kernel's

    def add_ir_module(self, module: ir.Module) -> None:
        if module.name == _C_WRAPPER:
            return
        self._is_helper = module.name != _WRAPPER  # a kernel's wrapper is its last module
        for function in () if self._is_helper else module.functions:
            if not function.is_declaration:  # the wrapper is as long as most kernels, and spends its time in calls
                function.attributes.add("noinline")
                function.attributes.add("optnone")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        """Only shrink the code. The kernel's own optimization repeats the rest of what numba would do here."""
        module.data_layout = self._codegen._data_layout
        passes = binding.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.add_refprune_pass()
        passes.run(module, self._codegen._pass_builder())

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

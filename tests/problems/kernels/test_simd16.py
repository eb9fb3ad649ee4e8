import numba
import numpy as np
import pytest
from llvmlite import binding

from greedyq.problems.kernels.simd16 import LANES, aligned_zeros, load, store
from support.processors import run_compiled_for
from support.simd16 import wrong_operations

ARM = "aarch64-unknown-linux-gnu"
PORTABLE_FORM = """
from support.simd16 import apply_all, wrong_operations
assert wrong_operations() == []
print(apply_all.inspect_llvm(apply_all.signatures[0]))
"""


def test_every_operation_agrees_with_numpy_and_sums_saturate():
    assert wrong_operations() == []


def test_a_row_is_read_and_written_at_any_offset_and_nothing_else_changes():
    source, target = np.arange(1, 41, dtype=np.int16), np.zeros(40, np.int16)
    numba.njit(lambda source, target: store(target, 5, load(source, 3)))(source, target)
    assert target.tolist() == [0] * 5 + list(range(4, 4 + LANES)) + [0] * 19


def test_aligned_zeros_start_on_a_cache_line():
    for count in range(1, 100):
        zeros = aligned_zeros(count)
        assert (zeros.ctypes.data % 64, zeros.dtype, zeros.tolist()) == (0, np.int16, [0] * count)


@pytest.mark.slow
def test_the_portable_form_agrees_with_numpy_and_compiles_for_arm(tmp_path):
    code = run_compiled_for("generic", PORTABLE_FORM, tmp_path)
    code = code.replace("llvm.x86.atomic", "atomic")  # LLVM has lowered numba's reference counting for this processor
    assert "llvm.x86" not in code
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    try:
        machine = binding.Target.from_triple(ARM).create_target_machine()
    except RuntimeError:  # llvmlite is often built for its own processor only
        return
    module = binding.parse_assembly(code)
    module.triple, module.data_layout = ARM, str(machine.target_data)
    assembly = machine.emit_assembly(module)
    assert [name for name in ("sqadd", "sqsub", "smin", "smax") if name not in assembly] == []

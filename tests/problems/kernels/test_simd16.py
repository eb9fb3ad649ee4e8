import numba
import numpy as np
import pytest
from llvmlite import binding

from greedyq.problems.kernels.simd16 import LANES, _has_avx2, aligned_zeros, load, store
from support.processors import PROCESSORS, run_compiled_for
from support.simd16 import wrong_operations

ARM = "aarch64-unknown-linux-gnu"
CHECK_AND_SHOW = """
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
@pytest.mark.skipif("image" not in PROCESSORS, reason="the image's kernels need AVX2")
def test_the_settings_of_the_image_multiply_in_one_instruction(tmp_path):
    assert "llvm.x86.avx2.pmul.hr.sw" in run_compiled_for("image", CHECK_AND_SHOW, tmp_path)


@pytest.mark.skipif("x86_64" not in binding.get_process_triple(), reason="needs a compiler for x86")
@pytest.mark.parametrize(
    ("cpu", "features", "expected"),
    [
        ("x86-64-v4", "", True),
        ("znver1", "", True),
        ("generic", "+avx2", True),
        ("generic", "+avx512f", True),
        ("haswell", "-avx2", False),
        ("sandybridge", "", False),
        ("x86-64-v2", "", False),
    ],
)
def test_avx2_follows_from_the_processor_and_its_features_together(cpu, features, expected):
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    assert _has_avx2(binding.get_process_triple(), cpu, features) == expected


@pytest.mark.slow
def test_the_portable_form_agrees_with_numpy_and_compiles_for_arm(tmp_path):
    code = run_compiled_for("generic", CHECK_AND_SHOW, tmp_path)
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

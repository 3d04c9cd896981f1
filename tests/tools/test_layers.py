import pytest

from layers import violations


@pytest.mark.parametrize(
    ("path", "included", "allowed"),
    [
        ("src/ops/copy.cpp", '"cpu/copy.hpp"', True),
        ("src/ops/copy.cpp", "<vector>", True),
        ("tests/core/view_test.cpp", '"io/npy.hpp"', True),
        ("src/gpu/kernels/tile.cuh", '"portable/tile.hpp"', True),
        ("src/cpu/copy.cpp", '"ops/validate.hpp"', False),
        ("src/cpu/copy.cpp", '"../ops/validate.hpp"', False),
        ("include/transom/view.hpp", '"os/fail.hpp"', False),
        ("src/gpu/kernels/tile.cuh", "<cstdint>", False),
        ("src/unlisted/file.cpp", "<vector>", False),
    ],
)
def test_a_folder_includes_only_those_before_it(path, included, allowed):
    assert (not violations(path, f"#include {included}\n")) == allowed

import pytest

from layers import violations


@pytest.mark.parametrize(
    ("path", "included", "allowed"),
    [
        ("src/exec/copy.cpp", '"cpu/copy.hpp"', True),
        ("src/exec/copy.cpp", "<vector>", True),
        ("tests/core/view_test.cpp", '"io/npy.hpp"', True),
        ("src/gpu/tile/tile.cuh", '"math/value.hpp"', True),
        ("src/cpu/copy.cpp", '"exec/validate.hpp"', False),
        ("src/cpu/copy.cpp", '"../exec/validate.hpp"', False),
        ("include/transom/view.hpp", '"os/fail.hpp"', False),
        ("src/gpu/tile/tile.cuh", "<cstdint>", False),
        ("src/unlisted/file.cpp", "<vector>", False),
    ],
)
def test_a_folder_includes_only_those_before_it(path, included, allowed):
    assert (not violations(path, f"#include {included}\n")) == allowed

// The operations that are an expression inside: `evaluate`, `sum` and `matmul`.
#pragma once

#include <nanobind/nanobind.h>

namespace transom::python {

void bind_computations(nanobind::module_& module);

}  // namespace transom::python

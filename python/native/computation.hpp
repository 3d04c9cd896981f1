// The operations on views: a copy, a transpose in place, and everything that is an expression inside.
#pragma once

#include <nanobind/nanobind.h>

namespace transom::python {

void bind_operations(nanobind::module_& module);

}  // namespace transom::python

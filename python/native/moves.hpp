// The operations that only move elements: a copy, and a transpose in place.
#pragma once

#include <nanobind/nanobind.h>

namespace transom::python {

void bind_moves(nanobind::module_& module);

}  // namespace transom::python

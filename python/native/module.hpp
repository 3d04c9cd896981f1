// The parts of the extension module. Each adds its functions to it.
#pragma once

#include <nanobind/nanobind.h>

namespace transom::python {

/// The operations that are an expression inside: `evaluate`, `sum` and `matmul`.
void bind_computations(nanobind::module_& module);

/// DLPack in both directions: views of other libraries' arrays, and results for those that lend no allocator.
void bind_dlpack(nanobind::module_& module);

/// An exchange between processes, whose messages go through a Python object.
void bind_exchange(nanobind::module_& module);

/// The operations that only move elements: a copy, and a transpose in place.
void bind_moves(nanobind::module_& module);

}  // namespace transom::python

// The parts of the extension module. Each adds its functions to it.
#pragma once

#include <nanobind/nanobind.h>

#include <string_view>

namespace transom::python {

/// The name of one of the package's functions, as a string that lasts. Any other is taken for "evaluate".
std::string_view operation_named(std::string_view name);

/// The operations that are an expression inside: `evaluate`, `sum` and `matmul`.
void bind_computations(nanobind::module_& module);

/// DLPack in both directions: views of other libraries' arrays, and results for those that lend no allocator.
void bind_dlpack(nanobind::module_& module);

/// An exchange between processes, whose messages go through a Python object.
void bind_exchange(nanobind::module_& module);

/// The operations that only move elements: a copy, and a transpose in place.
void bind_moves(nanobind::module_& module);

/// The handlers through which XLA runs a program.
void bind_xla(nanobind::module_& module);

}  // namespace transom::python

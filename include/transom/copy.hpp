#pragma once

#include "transom/export.h"
#include "transom/options.hpp"
#include "transom/view.hpp"

namespace transom {

/// Copies `in` to `out`, whatever their layouts: `copy(out, a.transposed())` is a transpose.
///
/// Both have the same dtype and device, and `in` broadcasts to the shape of `out`. If they overlap, the
/// result is as if `in` were read first; an `out` that overlaps itself is refused. On a GPU the work is
/// queued on `options.stream` and the call returns without waiting for it.
TRANSOM_API void copy(View const& out, ConstView const& in, Options const& options = {});

}  // namespace transom

#pragma once

#include "transom/export.h"
#include "transom/options.hpp"
#include "transom/view.hpp"

namespace transom {

/// The matrix product `a @ b`, by NumPy's rules: the last two axes are matrices, those before them broadcast,
/// and a vector is a row on the left and a column on the right. Integers are exact modulo 2^bits: as NumPy's
/// do, they wrap in the result's dtype. `options.dtype` widens that, as for int8 inputs and an int32 result.
///
/// All the views are on one device, in any layouts, and `out` may overlap the inputs. On a GPU the work is
/// queued on `options.stream` and the call returns without waiting for it.
TRANSOM_API void matmul(View const& out, ConstView const& a, ConstView const& b, Options const& options = {});

/// Does now what a GPU cannot do while a graph is being captured: it starts the vendor's BLAS in the current
/// context. Without it, a float product that is first called in a capture takes a slower kernel.
TRANSOM_API void prepare(Device device);

}  // namespace transom

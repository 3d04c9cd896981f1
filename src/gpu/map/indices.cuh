// Writes 0, 1, 2 and so on: the positions that `argmax` pairs with its terms.
#pragma once

#include "gpu/map/arguments.cuh"
#include "gpu/platform.cuh"

namespace transom::kernels {

TRANSOM_INLINE void write_indices(IndicesArguments const& arguments) {
  unsigned const index = block_index() * indices_threads + thread_index(indices_threads);
  store_global_if(index < arguments.count, arguments.out + Uint64{index} * 4, {index}, 4);
}

}  // namespace transom::kernels

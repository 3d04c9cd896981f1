// The CPU back end, as the rest of the library sees it.
#pragma once

#include <cstddef>
#include <string_view>
#include "core/loop_nest.hpp"
#include "cpu/tile/tuning.hpp"

namespace transom::cpu {

/// Runs a nest from `make_copy_nest`, whose operands share no byte, and returns when it is done.
void copy(LoopNest const& nest);

/// The same under a tuning of the caller's choice, however small the nest is.
void copy(LoopNest const& nest, Tuning const& tuning);

/// The same in plain loops on the calling thread. These take any strides, and axes of size 1.
void copy_unplanned(LoopNest const& nest);

/// `memcpy` on the calling thread with streaming stores, which bypass the cache.
void stream_copy(void* to, void const* from, std::size_t bytes);

/// The name of the Highway target that the kernels run on, such as "AVX2".
std::string_view instruction_set();

// A large copy is a pipeline three tiles deep on each thread: while one tile is gathered into a stage, the
// next is being fetched from memory and the one before is being written out of a second stage.

void copy_staged(LoopNest const& nest, Tuning const& tuning);

}  // namespace transom::cpu

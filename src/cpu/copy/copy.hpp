// Copies on the CPU. Nests are from `make_copy_nest`, and their operands share no byte.
#pragma once

#include <cstddef>
#include <string_view>

#include "core/loop_nest.hpp"
#include "cpu/tile/task.hpp"
#include "cpu/tile/tuning.hpp"

namespace transom::cpu {

Task plan_copy(LoopNest const& nest);

/// A large copy is a pipeline three tiles deep on each thread: while one tile is gathered into a stage, the
/// next is being fetched from memory and the one before is being written out of a second stage.
Task plan_staged_copy(LoopNest const& nest, Tuning const& tuning);

/// Elements of so many bytes are quicker without that.
inline constexpr std::int64_t shortest_streamed_run = 512;
Task plan_streamed_runs(LoopNest const& nest, Tuning const& tuning);

/// Plans it and runs it.
void copy(LoopNest const& nest);

/// The same under a tuning of the caller's choice, however small the nest is.
void copy(LoopNest const& nest, Tuning const& tuning);

/// The same in plain loops on the calling thread. These take any strides, and axes of size 1.
void copy_unplanned(LoopNest const& nest, Bindings const& bind = {});

/// `memcpy` on the calling thread with streaming stores, which bypass the cache.
void stream_copy(void* to, void const* from, std::size_t bytes);

/// The name of the Highway target that the kernels run on, such as "AVX2".
std::string_view instruction_set();

}  // namespace transom::cpu

// Runs a GPU kernel's threads on the CPU, so that its real source is tested where there is no GPU.
//
// Each thread of a block is a fiber that runs until it reaches a barrier or a shuffle, or ends. Blocks and
// threads take their turns in a seeded random order, and shared memory starts out as noise, so a missing
// barrier or a read of something never written gives a wrong result. Sanitizers see every access.
#pragma once

#include <cstdint>
#include <functional>

namespace transom::emulator {

struct Grid {
  unsigned blocks = 1;
  unsigned threads = 1;
  unsigned shared_bytes = 0;
  unsigned warp_size = 32;
  unsigned cluster = 1;  ///< So many consecutive blocks run together.
};

/// Calls `kernel(shared memory)` in every thread. Throws std::logic_error if the kernel breaks a rule of the
/// hardware: a barrier or a shuffle that some threads never reach, a shuffle with another warp, or whatever
/// `report_fault` was told. With several `workers`, blocks run at the same time. Inside `trace`, only a
/// sample of them runs.
void launch(Grid grid, std::uint64_t seed, std::function<void(char*)> const& kernel, int workers = 1);

// For use inside a kernel.
unsigned current_thread();
unsigned current_block();
void barrier();
void cluster_barrier();
/// The same place in the shared memory of another block of the cluster.
char const* in_block(unsigned rank, char const* shared);
/// What the thread `partner` passes to the same call.
unsigned shuffle(unsigned value, unsigned partner);
void report_fault(char const* what);

}  // namespace transom::emulator

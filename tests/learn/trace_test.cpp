// The requests that a trace puts together, for kernels whose counts are plain by hand.
#include "learn/emulator/trace.hpp"

#include <gtest/gtest.h>

#include "arch/architectures.hpp"
#include "learn/emulator/platform.hpp"

namespace transom::emulator {
namespace {

using kernels::load;
using kernels::store;

char* array_at(int number) { return reinterpret_cast<char*>(phantom(number)); }

Trace trace_of(Grid grid, std::function<void(char*)> const& kernel,
               std::int64_t accesses = usual_trace_accesses) {
  return trace(arch::h100(), [&] { launch(grid, 1, kernel); }, accesses);
}

TEST(Trace, CountsEachPlaceInTheSourceByItself) {
  Trace const counted = trace_of({3, 80, 16384}, [](char* shared) {
    unsigned const x = current_thread();
    store(shared + x * 128, load(array_at(0) + x * 4, 4), 4);
    barrier();
    store(array_at(1) + x * 4096, load(shared + x * 4, 4), 4);
  });
  ASSERT_EQ(counted.accesses.size(), 4U);
  // Two whole warps and half of one, in each of three blocks.
  std::array const units{3 * 10, 3 * 80, 3 * 3, 3 * 80};
  std::array const arrays{0, shared_memory, shared_memory, 1};
  for (std::size_t at = 0; at < units.size(); ++at) {
    EXPECT_EQ(counted.accesses[at].requests, 9) << at;
    EXPECT_EQ(counted.accesses[at].units, units[at]) << at;
    EXPECT_EQ(counted.accesses[at].site.array, arrays[at]) << at;
  }
  EXPECT_EQ(counted.accesses[1].conflict_ways, 32);
  EXPECT_EQ(counted.bytes_in_flight, 80 * 4);
}

TEST(Trace, KeepsApartTheTurnsOfALoopThatLanesSkip) {
  Trace const counted = trace_of({1, 32, 0}, [](char* /*shared*/) {
    for (unsigned turn = 0; turn < 2; ++turn) {
      kernels::next_pass();
      if (current_thread() % 2 == turn) load(array_at(0) + current_thread() * 4, 4);
    }
  });
  EXPECT_EQ(counted.accesses.at(0).requests, 2);
  EXPECT_EQ(counted.accesses.at(0).units, 8);
}

TEST(Trace, ScalesAnEvenSampleUpToTheGrid) {
  // The last block of every ten has no work.
  Trace const counted = trace_of(
      {1'000'000, 32, 0},
      [](char* /*shared*/) {
        if (current_block() % 10 != 9) load(array_at(0) + current_thread() * 4, 4);
      },
      32 * 500);
  EXPECT_EQ(counted.traced_blocks, 500U);
  EXPECT_NEAR(counted.accesses.at(0).requests, 900'000, 9000);
}

TEST(Trace, StopsAThreadThatWouldGoOnForEver) {
  Trace const counted = trace_of({5, 2, 0}, [](char* /*shared*/) {
    while (true) load(array_at(0) + current_thread() * 32, 4);
  });
  EXPECT_TRUE(counted.cut_short);
  EXPECT_EQ(counted.accesses.at(0).units, 2 * counted.accesses.at(0).requests);
}

}  // namespace
}  // namespace transom::emulator

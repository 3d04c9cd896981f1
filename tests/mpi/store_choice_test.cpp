#include "mpi/exchange/store_choice.hpp"

#include <gtest/gtest.h>

namespace transom::exchange {
namespace {

/// How many of 1024 messages are streamed, if that takes a second and ordinary stores so many.
int count_streamed(StoreChoice& choice, double ordinary_seconds, int interrupted = -1) {
  int count = 0;
  for (int message = 0; message < 1024; ++message) {
    bool const streams = choice.streams();
    count += streams ? 1 : 0;
    choice.record(1 << 20, message == interrupted ? 1000 : streams ? 1 : ordinary_seconds);
  }
  return count;
}

TEST(StoreChoice, StreamsOnlyWhileThatIsMuchFaster) {
  StoreChoice choice;
  EXPECT_LT(count_streamed(choice, 1.2), 32);
  EXPECT_GT(count_streamed(choice, 2.5), 1024 - 32);
  EXPECT_LT(count_streamed(choice, 0.8), 32);
}

TEST(StoreChoice, OneSlowMessageDoesNotDecide) {
  for (int message = 0; message < 16; ++message) {
    StoreChoice choice;
    EXPECT_LT(count_streamed(choice, 1, message), 32);
    EXPECT_GT(count_streamed(choice, 2.5, message), 1024 - 32);
  }
}

}  // namespace
}  // namespace transom::exchange

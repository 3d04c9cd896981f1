#include "os/shared_memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>

#include <gtest/gtest.h>

namespace transom::os {
namespace {

constexpr std::size_t bytes = 1 << 20;

TEST(SharedMemory, IsReadByAnotherProcess) {
  auto const memory = SharedMemory::create(bytes);
  ASSERT_NE(memory, nullptr);
  memory->data()[bytes - 1] = std::byte{42};
  EXPECT_EXIT(std::_Exit(static_cast<int>(SharedMemory::open(memory->key())->data()[bytes - 1])),
              testing::ExitedWithCode(42), "");
}

TEST(SharedMemory, OutlivesItsWriter) {
  auto memory = SharedMemory::create(bytes);
  auto const reader = SharedMemory::open(memory->key());
  memory->stop_offering();
  EXPECT_EQ(SharedMemory::open(memory->key()), nullptr);
  memory->data()[7] = std::byte{42};
  memory.reset();
  EXPECT_EQ(reader->data()[7], std::byte{42});
}

TEST(SharedMemory, IsNotMistakenForWhateverElseHasItsNumbers) {
  auto const memory = SharedMemory::create(bytes);
  auto const other = SharedMemory::create(bytes);
  SharedMemory::Key key = memory->key();
  for (int const descriptor : {other->key().descriptor, STDERR_FILENO, -1}) {
    key.descriptor = descriptor;
    EXPECT_EQ(SharedMemory::open(key), nullptr);
  }
}

TEST(SharedMemory, IsRefusedPastTheLimitOnFiles) {
  auto const is_refused = [] {
    rlimit const limit{bytes - 1, bytes - 1};
    return ::setrlimit(RLIMIT_FSIZE, &limit) == 0 && SharedMemory::create(bytes) == nullptr;
  };
  EXPECT_EXIT(std::_Exit(is_refused() ? 0 : 1), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace transom::os

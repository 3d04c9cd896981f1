// How messages travel: through the transport, or through memory that the ranks share.
#include <sys/resource.h>

#include <numeric>

#include "exec/device/memory.hpp"
#include "mpi/exchange/exchange.hpp"
#include "mpi/threads.hpp"
#include "support/on_device.hpp"

namespace transom::test {
namespace {

/// Transposes slabs of a square matrix.
class Slabs {
 public:
  static constexpr std::int64_t side = 1200;

  Slabs(exchange::Transport& transport, std::size_t memory)
      : own_(exchange::block_of({side, side}, {transport.size(), 1}, transport.rank())),
        exchange_(transport, [&] { return exchange::Layout{{side, side}, {1, 0}, own_, own_, memory}; }) {}

  /// The values differ from call to call.
  bool transposes_on(Device device) {
    std::int64_t const first = own_.begin[0] * side;
    std::vector<std::int64_t> values(own_.extents[0] * side);
    std::iota(values.begin(), values.end(), first + ++calls_);
    device::Buffer const in(values.size() * sizeof values[0], device);
    device::Buffer const out(in.size(), device);
    device::upload(in.data(), values.data(), in.size(), device);
    exchange_.run([&] {
      return exchange::Arrays{View(out.data(), int64, own_.extents, device),
                              ConstView(in.data(), int64, own_.extents, device),
                              {}};
    });
    device::download(values.data(), out.data(), out.size(), device);
    for (std::int64_t at = 0; at < std::ssize(values); ++at) {
      if (values[at] != at % side * side + (first + at) / side + calls_) return false;
    }
    return true;
  }

 private:
  exchange::Box own_;
  exchange::Exchange exchange_;
  int calls_ = 0;
};

/// Two ranks have some 23 messages each way, which are long enough to try both kinds of stores.
std::size_t longest_message_on(Cluster const& cluster) {
  return on_ranks(cluster, [](exchange::Transport& transport) {
    Slabs slabs(transport, 1 << 20);
    for (int call = 0; call < 2; ++call) EXPECT_TRUE(slabs.transposes_on(Device::cpu()));
  });
}

TEST(Ways, OnlyNoticesAreSentWithinAMachine) {
  EXPECT_EQ(longest_message_on({.ranks = 2}), 1);
  EXPECT_EQ(longest_message_on({.ranks = 5}), 1);
}

TEST(Ways, DataIsSentBetweenMachines) {
  EXPECT_GT(longest_message_on({.ranks = 2, .machines = 2}), 64 << 10);
  EXPECT_GT(longest_message_on({.ranks = 5, .machines = 2}), 64 << 10);
}

TEST(Ways, DataIsSentIfMemoryCannotBeShared) {
  rlimit before{};
  ASSERT_EQ(::getrlimit(RLIMIT_FSIZE, &before), 0);
  rlimit const small{256 << 10, before.rlim_max};
  ASSERT_EQ(::setrlimit(RLIMIT_FSIZE, &small), 0);
  std::size_t const longest = longest_message_on({.ranks = 3});
  ::setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_GT(longest, 64 << 10);
}

using WaysWithGpus = OnDevice;

TEST_P(WaysWithGpus, ChangeAsTheArraysMove) {
  on_ranks({.ranks = 3}, [&](exchange::Transport& transport) {
    Slabs slabs(transport, 0);
    for (int const ranks_on_gpu : {0, 3, 0, 1, 2, 0})
      EXPECT_TRUE(slabs.transposes_on(transport.rank() < ranks_on_gpu ? device() : Device::cpu()));
  });
}

INSTANTIATE_TEST_SUITE_P(On, WaysWithGpus, testing::Values("gpu"), device_name);

TEST(GpuAwareMpi, MustBeBuiltWithTheSupportAndHaveItOn) {
  int (*const yes)() = [] { return 1; };
  bool on = true;
  bool off = false;
  auto const says = [&](std::string_view query, bool* flag, Device device) {
    auto const symbol = [&](std::string_view name) -> void* {
      if (name == query) return reinterpret_cast<void*>(yes);
      return name == "opal_cuda_support" ? flag : nullptr;
    };
    return exchange::says_gpu_aware(symbol, device);
  };
  EXPECT_TRUE(says("MPIX_Query_cuda_support", nullptr, Device::cuda(0)));
  EXPECT_TRUE(says("MPIX_Query_cuda_support", &on, Device::cuda(0)));
  EXPECT_FALSE(says("MPIX_Query_cuda_support", &off, Device::cuda(0)));
  EXPECT_FALSE(says("", &on, Device::cuda(0)));
  EXPECT_FALSE(says("MPIX_Query_cuda_support", &on, Device::hip(0)));
  EXPECT_TRUE(says("MPIX_Query_rocm_support", &off, Device::hip(0)));
}

}  // namespace
}  // namespace transom::test

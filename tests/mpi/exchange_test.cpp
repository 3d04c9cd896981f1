#include "mpi/exchange/exchange.hpp"

#include "core/permutation.hpp"
#include "cpu/tile/arithmetic.hpp"
#include "exec/device/memory.hpp"
#include "mpi/threads.hpp"
#include "os/limits.hpp"
#include "reference/backend.hpp"
#include "support/on_device.hpp"
#include "support/random_copy.hpp"
#include "support/throws.hpp"

namespace transom::test {
namespace {

using exchange::Box;
using exchange::Exchange;
using exchange::Transport;

/// Blocks of any sizes, and in any order.
std::vector<Box> random_blocks(Random& random, Dims const& shape, int ranks) {
  std::vector<Box> blocks{{cpu::filled(shape.size(), 0), shape}};
  while (std::ssize(blocks) < ranks) {
    Box& lower = blocks[random() % blocks.size()];
    Box upper = lower;
    std::size_t const axis = random() % shape.size();
    lower.extents[axis] = between(random, 0, lower.extents[axis]);
    upper.begin[axis] += lower.extents[axis];
    upper.extents[axis] -= lower.extents[axis];
    blocks.push_back(upper);
  }
  std::ranges::shuffle(blocks, random);
  return blocks;
}

std::vector<std::byte> part_of(ConstView const& whole, Box const& box) {
  std::vector<std::byte> part(cpu::volume(box.extents) * whole.dtype().size());
  if (part.empty()) return part;
  auto const* const first =
      static_cast<std::byte const*>(whole.data()) + cpu::offset_of(box.begin, whole.byte_strides());
  reference::copy(View(part.data(), whole.dtype(), box.extents),
                  ConstView(first, whole.dtype(), box.extents, whole.byte_strides()));
  return part;
}

using Exchanges = OnDevice;

TEST_P(Exchanges, EqualThePermutationInOneProcess) {
  Random random(1);
  bool const on_gpu = device() != Device::cpu();
  for (int trial = 0; trial < (on_gpu ? 24 : 120); ++trial) {
    int const ranks = 1 + trial % 7;
    DType const dtype = DType::opaque(one_of(random, {1, 2, 4, 8, 12, 16, 129, 3001}));
    Dims shape = random_shape(random, (trial % 8 == 3 ? 6 << 20 : 1 << 16) / dtype.size());
    if (shape.empty()) shape = {5};
    Dims const axes = random_order(random, shape.size());
    std::vector<std::byte> data(cpu::volume(shape) * dtype.size());
    fill_random(data, trial);
    ConstView const whole(data.data(), dtype, shape);
    std::vector<Box> const in = random_blocks(random, shape, ranks);
    std::vector<Box> out = random_blocks(random, permuted(shape, axes), ranks);
    if (trial % 5 == 0) out.back() = {cpu::filled(shape.size(), 0), permuted(shape, axes)};
    std::size_t const memory = trial % 8 == 3 ? 0 : one_of(random, {1024, 5000, 40'000});

    auto const machines = static_cast<int>(one_of(random, {1, 2, 3, ranks}));
    Cluster const cluster{ranks, machines, trial % 2 == 0 ? device() : Device::cpu()};
    std::size_t const longest = on_ranks(cluster, [&](Transport& transport) {
      int const rank = transport.rank();
      std::vector<std::byte> const given = part_of(whole, in[rank]);
      std::vector<std::byte> const expected = part_of(whole.transposed(axes), out[rank]);
      device::Buffer const source(given.size(), device());
      if (!given.empty()) device::upload(source.data(), given.data(), given.size(), device());
      Exchange exchange(transport,
                        [&] { return exchange::Layout{shape, axes, in[rank], out[rank], memory}; });
      for (int repeat = 0; repeat < 2; ++repeat) {
        device::Buffer const target(expected.size(), device());
        std::vector<std::byte> found(expected.size());
        if (!found.empty()) device::upload(target.data(), found.data(), found.size(), device());
        exchange.run([&] {
          return exchange::Arrays{View(target.data(), dtype, out[rank].extents, device()),
                                  ConstView(source.data(), dtype, in[rank].extents, device()),
                                  {}};
        });
        if (!found.empty()) device::download(found.data(), target.data(), found.size(), device());
        EXPECT_TRUE(found == expected) << "trial " << trial << ", rank " << rank;
      }
    });
    EXPECT_LE(longest * exchange::slot_count, memory == 0 ? SIZE_MAX : memory) << "trial " << trial;
  }
}

INSTANTIATE_TEST_SUITE_P(On, Exchanges, testing::Values("cpu", "gpu"), device_name);

TEST(ExchangeErrors, AreTheSameOnEveryRank) {
  on_ranks({.ranks = 3}, [](Transport& transport) {
    int const rank = transport.rank();
    exchange::Layout good{
        {6, 3}, {1, 0}, exchange::block_of({6, 3}, {3, 1}, rank), exchange::block_of({3, 6}, {3, 1}, rank)};
    auto const refuses_plan = [&](auto const& spoil, std::string_view words) {
      exchange::Layout layout = good;
      if (rank == 1) spoil(layout);
      EXPECT_TRUE(throws([&] { Exchange(transport, [&] { return layout; }); }, words)) << words;
    };
    refuses_plan([](auto& layout) { layout.shape[0] = 7; }, "rank 1: plan: it has shape (7, 3), axes (1, 0)");
    refuses_plan([](auto& layout) { layout.axes = {0, 0}; }, "rank 1: plan: axes (0, 0) are not");
    refuses_plan([](auto& layout) { layout.in.extents[1] = 4; },
                 "rank 1: plan: the input block, of shape (2, 4)");
    refuses_plan([](auto& layout) { layout.in.begin[0] = 1; },
                 "rank 0: plan: the input block overlaps that of rank 1");
    refuses_plan([](auto& layout) { layout.in.extents[0] = 1; },
                 "rank 0: plan: 1 elements of the result block");
    refuses_plan([](auto& layout) { layout.memory = 5; }, "the least is 1024");

    Exchange exchange(transport, [&] { return good; });
    std::array<int, 12> data{};
    auto const refuses_run = [&](exchange::Arrays const& odd, std::string_view words) {
      exchange::Arrays usual{view(&data[6], {1, 6}), view(data.data(), {2, 3}), {}};
      EXPECT_TRUE(throws([&] { exchange.run([&] { return rank == 2 ? odd : usual; }); }, words)) << words;
      exchange.run([&] { return usual; });
    };
    refuses_run({view(&data[6], {6, 1}), view(data.data(), {2, 3}), {}},
                "rank 2: execute: the output has shape (6, 1)");
    refuses_run({view(&data[5], {1, 6}), view(data.data(), {2, 3}), {}},
                "rank 2: execute: the output overlaps the input");
    refuses_run({View(&data[6], float32, {1, 6}), View(data.data(), float32, {2, 3}), {}},
                "rank 2: execute: it has float32, but rank 0 has int32");
    refuses_run({view(&data[6], {1, 6}), view(data.data(), {2, 3}), {}, "datetime"},
                "rank 2: execute: it has datetime");
    refuses_run({view(&data[6], {1, 6}), view(data.data(), {2, 3}), {.memory = 1}},
                "a plan keeps its own scratch");
  });
}

TEST(ExchangeErrors, AFailureOfTheTransportEndsThePlan) {
  on_ranks({.ranks = 2}, [](ThreadTransport& transport) {
    exec::Box const row = exchange::block_of({2, 2}, {2, 1}, transport.rank());
    std::array<int, 4> data{};
    auto const arrays = [&] {
      return exchange::Arrays{view(&data[2], {1, 2}), view(data.data(), {1, 2}), {}};
    };
    {
      Exchange exchange(transport, [&] { return exchange::Layout{{2, 2}, {1, 0}, row, row}; });
      transport.is_cut = true;
      EXPECT_THROW(exchange.run(arrays), std::runtime_error);
      EXPECT_TRUE(throws([&] { exchange.run(arrays); }, "make a new plan", ErrorCode::device_failure));
    }
    transport.together([] {});  // By now the slower rank has written to the other's scratch.
  });
}

TEST(ExchangeBlocks, OneWithNoAxesHoldsNothing) {
  on_ranks({.ranks = 2}, [](Transport& transport) {
    bool const sends = transport.rank() == 0;
    exec::Box const all{{0, 0}, {2, 2}};
    Exchange exchange(transport, [&] {
      return exchange::Layout{{2, 2}, {1, 0}, sends ? all : exec::Box{}, sends ? exec::Box{} : all};
    });
    std::array data{1, 2, 3, 4};
    if (!sends) data = {};
    View const whole = view(data.data(), {2, 2});
    View const nothing = view(data.data(), {0});
    exchange.run([&] { return exchange::Arrays{sends ? nothing : whole, sends ? whole : nothing, {}}; });
    EXPECT_EQ(data, (sends ? std::array{1, 2, 3, 4} : std::array{1, 3, 2, 4}));
  });
}

TEST(RanksOnOneHost, ShareItsProcessors) {
  if (os::cgroup_processor_quota()) GTEST_SKIP() << "a quota would count too";
  auto const at = [](char host, std::uint64_t mask) { return os::Placement{{host}, {mask}}; };
  std::array const all{at('a', 0xff), at('a', 0xff), at('a', 0xf00), at('b', 0xff), at('c', 1), at('c', 1)};
  std::vector<int> shares;
  shares.reserve(all.size());
  for (os::Placement const& own : all) shares.push_back(fair_share_of_processors(own, all));
  EXPECT_EQ(shares, (std::vector{4, 4, 4, 8, 1, 1}));
}

}  // namespace
}  // namespace transom::test

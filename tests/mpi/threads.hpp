// Ranks that are threads of one process, so that an exchange is tested under the sanitizers, with many ranks,
// and over a transport that takes a GPU's memory.
#pragma once

#include <algorithm>
#include <array>
#include <barrier>
#include <deque>
#include <map>
#include <mutex>
#include <stdexcept>
#include <thread>

#include "exec/device/stream.hpp"
#include "mpi/exchange/transport.hpp"

namespace transom::test {

struct Cluster {
  int ranks;
  /// The ranks are dealt out to them.
  int machines = 1;
  /// The transport is GPU-aware if this is a GPU.
  Device memory = Device::cpu();
};

struct Network {
  struct Message {
    std::span<std::byte> bytes;
    bool has_arrived = false;
  };

  explicit Network(Cluster const& given) : cluster(given), offers(given.ranks), barrier(given.ranks) {}

  Cluster cluster;
  std::vector<std::span<std::byte const>> offers;
  std::barrier<> barrier;
  std::mutex mutex;
  /// By sender, receiver and tag: those that wait for a receive, and those that wait for a send.
  std::map<std::array<int, 3>, std::array<std::deque<Message*>, 2>> waiting;
  std::size_t longest = 0;
};

/// A send finishes only when it is received, which is when a protocol can deadlock.
class ThreadTransport final : public exchange::Transport {
 public:
  ThreadTransport(Network& network, int rank) : network_(network), rank_(rank) {}

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return network_.cluster.ranks; }
  [[nodiscard]] std::uint64_t machine() const override { return rank_ % network_.cluster.machines; }
  [[nodiscard]] bool is_gpu_aware(Device device) const override { return device == network_.cluster.memory; }

  void all_gather(std::span<std::byte const> own, std::span<std::byte> all) override {
    network_.offers[rank_] = own;
    network_.barrier.arrive_and_wait();
    auto next = all.begin();
    for (auto const offer : network_.offers) next = std::ranges::copy(offer, next).out;
    network_.barrier.arrive_and_wait();
  }

  void broadcast(std::span<std::byte> bytes, int root) override {
    std::copy_n(&gather<std::byte>(bytes)[root * bytes.size()], bytes.size(), bytes.begin());
  }

  void minimum(std::span<std::int64_t> values) override {
    std::vector<std::int64_t> const all = gather<std::int64_t>(values);
    for (std::size_t at = 0; at < all.size(); ++at)
      values[at % values.size()] = std::min(values[at % values.size()], all[at]);
  }

  void start_send(int slot, std::span<std::byte const> bytes, int peer, int tag) override {
    post(slot, {const_cast<std::byte*>(bytes.data()), bytes.size()}, {rank_, peer, tag}, 0);
  }
  void start_receive(int slot, std::span<std::byte> bytes, int peer, int tag) override {
    post(slot, bytes, {peer, rank_, tag}, 1);
  }

  std::optional<int> finished(bool waits) override {
    if (is_cut) throw std::runtime_error("the cable is cut");
    for (;; std::this_thread::yield()) {
      std::scoped_lock const lock(network_.mutex);
      auto* const done = std::ranges::find_if(slots_, &Network::Message::has_arrived);
      if (done != slots_.end()) {
        *done = {};
        return static_cast<int>(done - slots_.begin());
      }
      if (!waits) return std::nullopt;
    }
  }

  bool is_cut = false;

 private:
  void post(int slot, std::span<std::byte> bytes, std::array<int, 3> route, int side) {
    std::scoped_lock const lock(network_.mutex);
    network_.longest = std::max(network_.longest, bytes.size());
    auto& [sends, receives] = network_.waiting[route];
    (side == 0 ? sends : receives).push_back(&(slots_[slot] = {bytes}));
    if (sends.empty() || receives.empty()) return;
    if (sends[0]->bytes.size() != receives[0]->bytes.size()) std::abort();
    device::copy_bytes(receives[0]->bytes.data(), sends[0]->bytes.data(), bytes.size(),
                       network_.cluster.memory);
    device::synchronize(network_.cluster.memory);
    sends[0]->has_arrived = receives[0]->has_arrived = true;
    sends.pop_front();
    receives.pop_front();
  }

  Network& network_;
  int rank_;
  std::array<Network::Message, exchange::slot_count> slots_;
};

/// Calls `work(transport)` on each rank, and returns the size of the longest message.
template <class Work>
std::size_t on_ranks(Cluster const& cluster, Work const& work) {
  Network network(cluster);
  std::vector<std::jthread> threads;
  threads.reserve(cluster.ranks);
  for (int rank = 0; rank < cluster.ranks; ++rank) {
    threads.emplace_back([&, rank] {
      ThreadTransport transport(network, rank);
      work(transport);
    });
  }
  threads.clear();
  return network.longest;
}

}  // namespace transom::test

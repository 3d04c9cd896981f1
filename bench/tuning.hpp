// What the tuners share.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <vector>

#include "cpu/threads/thread_pool.hpp"
#include "exec/device/choice.hpp"
#include "exec/device/stream.hpp"
#include "gpu/runtime/queue.hpp"
#include "gpu/tile/box.hpp"
#include "transom/threads.hpp"

namespace transom::gpu {

inline Device const first_gpu = device::first_gpu();

struct ScoredTile {
  Box box;
  kernels::Tile tile;
  double cost;
};
using Ranking = std::vector<ScoredTile>;

/// The cheapest first, and at most two for each box, since its numbers of threads differ little.
inline Ranking best_of(Ranking all, std::size_t count) {
  std::ranges::stable_sort(all, {}, &ScoredTile::cost);
  std::map<std::string, int> taken;
  Ranking best;
  for (ScoredTile const& item : all) {
    if (best.size() < count && ++taken[to_string(item.box)] <= 2) best.push_back(item);
  }
  return best;
}

/// Sets each trial's `kernel` from `source(trial, limits)`, on all cores.
template <class Trial, class Source>
void compile_all(std::vector<Trial>& trials, Source const& source) {
  cpu::parallel_for(std::ssize(trials), num_threads(), [&](std::int64_t at) {
    Queue const queue(first_gpu, nullptr);
    trials[at].kernel = queue.kernel(source(trials[at], queue.limits()));
  });
}

template <class Work>
double median_seconds(device::Timer& timer, Work const& work) {
  constexpr int batch = 4;
  std::array<double, 3> times{};
  for (double& time : times) {
    work();  // Keeps the GPU busy while the batch is queued.
    timer.start();
    for (int call = 0; call < batch; ++call) work();
    time = timer.stop() / batch;
  }
  std::ranges::sort(times);
  return times[1];
}

}  // namespace transom::gpu

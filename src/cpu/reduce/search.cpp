#include "cpu/reduce/search.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "cpu/threads/thread_pool.hpp"
#include "cpu/tile/tuning.hpp"

namespace transom::cpu {
namespace {

/// The threads each search a part of the one line, and then the parts' extremes are searched.
std::int64_t search_in_parts(expr::Search const& search, std::byte const* from, SearchLoop loop,
                             Tuning const& tuning) {
  std::int64_t const parts = std::min({tuning.tasks, most_lines_searched, search.length});
  std::int64_t const size = size_of(search.type);
  std::array<std::int64_t, most_lines_searched> places;
  std::array<std::byte, most_lines_searched * 2 * sizeof(double)> extremes;
  parallel_for(parts, tuning.threads, [&](std::int64_t part) {
    auto const [begin, end] = part_of(search.length, part, parts);
    loop(&places[part], from + begin * search.stride, 1, 0, end - begin, search.stride);
    places[part] += begin;
    std::memcpy(&extremes[part * size], from + places[part] * search.stride, size);
  });
  std::int64_t best = 0;
  loop(&best, extremes.data(), 1, 0, parts, size);
  return places[best];
}

void search_lines(expr::Search const& search, Bindings const& bind, SearchLoop loop, IndexRange lines) {
  LoopNest const& nest = search.nest;
  std::array<std::int64_t, most_lines_searched> places;
  for (std::int64_t line = lines.begin; line < lines.end;) {
    std::byte* to = bind(nest.output().data);
    std::byte const* from = bind(nest.input().data);
    for (std::int64_t axis = 0, rest = line; rest != 0; rest /= nest.extents[axis++]) {
      to += rest % nest.extents[axis] * nest.output().strides[axis];
      from += rest % nest.extents[axis] * nest.input().strides[axis];
    }
    std::int64_t const count =
        std::min({most_lines_searched, lines.end - line, nest.extents[0] - line % nest.extents[0]});
    loop(places.data(), from, count, nest.input().strides[0], search.length, search.stride);
    for (std::int64_t at = 0; at < count; ++at)
      std::memcpy(to + at * nest.output().strides[0], &places[at], sizeof places[at]);
    line += count;
  }
}

}  // namespace

Task plan_search(expr::Search const& search) {
  std::int64_t const lines = search.nest.size();
  return [=, loop = search_loop(search.reduction, search.type),
          tuning = tune_here(lines * search.length * size_of(search.type) / 2)](
             Bindings const& bind, ScratchSource const& /*scratch*/) {
    if (lines == 1) {
      std::int64_t const place = search_in_parts(search, bind(search.nest.input().data), loop, tuning);
      std::memcpy(bind(search.nest.output().data), &place, sizeof place);
      return;
    }
    // Lines that lie side by side are shared out in whole cache lines.
    std::int64_t const grain = search.stride == size_of(search.type) ? 1 : line_bytes / size_of(search.type);
    std::int64_t const tasks = std::min(tuning.tasks, divide_up(lines, grain));
    parallel_for(tasks, tuning.threads, [&](std::int64_t task) {
      auto const [begin, end] = part_of(divide_up(lines, grain), task, tasks);
      search_lines(search, bind, loop, {begin * grain, std::min(end * grain, lines)});
    });
  };
}

}  // namespace transom::cpu

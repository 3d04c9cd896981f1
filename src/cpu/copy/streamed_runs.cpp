// A large copy whose elements are long runs has nothing to rearrange, and needs no stage. It goes through the
// input in order, and streams each run to its place.
#include "cpu/copy/copy.hpp"

#include "cpu/threads/thread_pool.hpp"
#include "cpu/tile/write.hpp"

namespace transom::cpu {
namespace {

/// A longer run goes in pieces, and so much is prefetched ahead.
constexpr std::int64_t turn_bytes = 4096;

struct RunWalk {
  explicit RunWalk(LoopNest const& nest)
      : bytes(nest.output().element_size), piece(bytes / divide_up(bytes, turn_bytes)) {
    turns = {{bytes / piece}, {{nest.output().data, piece, {piece}}, {nest.input().data, piece, {piece}}}};
    for (std::int64_t const axis : axes_by_stride(nest.input())) {
      if (nest.output().strides[axis] == bytes) meeting_digit = turns.rank();
      turns.extents.push_back(nest.extents[axis]);
      for (std::size_t which = 0; which < 2; ++which)
        turns.operands[which].strides.push_back(nest.operands[which].strides[axis]);
    }
  }

  std::int64_t bytes;
  std::int64_t piece;             ///< The last of a run also takes what is left over.
  LoopNest turns;                 ///< Its first digit counts pieces.
  std::size_t meeting_digit = 0;  ///< Unless 0, runs follow one another in the output along it.
};

/// After the last turn it starts again.
struct TurnCursor {
  TurnCursor(LoopNest const& all, std::int64_t first) : turns(all), index(all.extents) {
    for (std::size_t digit = 0; digit < turns.rank(); first /= turns.extents[digit++])
      move(digit, index[digit] = first % turns.extents[digit]);
  }

  void advance() {
    for (std::size_t digit = 0; digit < turns.rank(); ++digit) {
      if (++index[digit] < turns.extents[digit]) return move(digit, 1);
      move(digit, 1 - turns.extents[digit]);
      index[digit] = 0;
    }
  }

  void move(std::size_t digit, std::int64_t steps) {
    to += steps * turns.output().strides[digit];
    from += steps * turns.input().strides[digit];
  }

  LoopNest const& turns;
  Dims index;
  std::int64_t to = 0;
  std::int64_t from = 0;
};

void stream_turns(RunWalk const& walk, IndexRange range, std::byte* out, std::byte const* in) {
  RunKernel const kernel = run_kernel();
  LoopNest const& turns = walk.turns;
  std::size_t const along = walk.meeting_digit;
  TurnCursor now(turns, range.begin);
  TurnCursor later(turns, range.begin + divide_up(turn_bytes, walk.piece));
  for (std::int64_t turn = range.begin; turn < range.end; ++turn, now.advance(), later.advance()) {
    std::int64_t const start = now.index[0] * walk.piece;
    bool const ends_run = now.index[0] + 1 == turns.extents[0];
    std::byte const* const from = in + now.from;
    std::byte const* next = ends_run ? nullptr : from + walk.piece;
    if (ends_run && now.index[along] + 1 < turns.extents[along])
      next = from - start + turns.input().strides[along];
    kernel({.to = out + now.to,
            .from = from,
            .ahead = in + later.from,
            .bytes = ends_run ? walk.bytes - start : walk.piece,
            .follows = start != 0 || now.index[along] != 0,
            .next = next});
  }
  PartLineQueue none;
  finish_streaming({}, none);
}

}  // namespace

Task plan_streamed_runs(LoopNest const& nest, Tuning const& tuning) {
  return [walk = RunWalk(nest), tuning](Bindings const& bind, ScratchSource const& /*scratch*/) {
    parallel_for(tuning.tasks, tuning.threads, [&](std::int64_t task) {
      stream_turns(walk, part_of(walk.turns.size(), task, tuning.tasks), bind(walk.turns.output().data),
                   bind(walk.turns.input().data));
    });
  };
}

}  // namespace transom::cpu

// Runs one block at a time, and in it one warp at a time until that must wait. A warp's lanes that are at the
// same instruction make a path, and execute it together.
#pragma once

#include "learn/check/run/ordering.hpp"
#include "learn/check/run/record.hpp"

namespace transom::check {

struct Launch {
  hardware::Architecture gpu;
  hardware::Dim3 grid;
  hardware::Dim3 block;
  std::int64_t shared_bytes = 0;      ///< Dynamic.
  std::int64_t most_steps = 1 << 26;  ///< Of all the warps of a block, with more for each access. Below 2^31.

  [[nodiscard]] int threads() const { return static_cast<int>(block.x * block.y * block.z); }
};

inline hardware::Dim3 unflattened(std::int64_t number, hardware::Dim3 const& sizes) {
  return {number % sizes.x, number / sizes.x % sizes.y, number / sizes.x / sizes.y};
}

/// "5", or "(5, 2)" with as many axes as `sizes` has.
std::string index_text(hardware::Dim3 const& index, hardware::Dim3 const& sizes);

/// "byte 8 of tile".
std::string place_text(Object const& object, Word address);

/// What an atomic or a warp's reduction makes of two values. Only a compare-and-swap has a third.
[[nodiscard]] Word combined(Combine how, Format type, Word old, Word given, Word replacement);

/// An instruction that is not supported, with its place among the kernel's.
struct Unsupported {
  int instruction;
};

class Block {
 public:
  Block(Kernel const& kernel, Launch const& launch, Memory& memory, Record& record);

  /// False if it was left unfinished after `patience` work. That is only done while it still comes to new
  /// memory, so that an endless loop goes on to the limit. It also ends on setting the record's `stopped`.
  /// Throws `Unsupported`.
  bool run(std::int64_t number, std::int64_t patience = INT64_MAX);

 private:
  /// The lanes of a register that hold no defined value, and the instruction that they got it from.
  struct Poison {
    Mask lanes = 0;
    int origin = -1;  ///< None for a register that nothing has set.
  };

  /// Of one call by some lanes.
  struct Frame {
    std::vector<Word> rows;
    std::vector<Poison> poison;
    Word start = 0;  ///< Of its local memory.
    Word end = 0;
    Function const* function = nullptr;
    int depth = 0;
    int call = 0;
    std::shared_ptr<Frame> caller = {};
  };

  struct Path {
    Mask lanes;
    int at;
    int rank;
    std::shared_ptr<Frame> frame;
  };

  struct Warp {
    int number = 0;
    Mask live = 0;
    std::vector<Word> rows = {};
    std::shared_ptr<Frame> first_frame = {};
    std::vector<Path> ready = {};
    std::vector<Path> yielded = {};
    std::vector<Path> meeting = {};  ///< At a shuffle or the like, for other lanes.
  };

  struct Barrier {
    int expected = 0;  ///< 0 for all that have not exited.
    int arrived = 0;
    int truths = 0;
    Mask warps = 0;
    std::vector<std::pair<Warp*, Path>> waiting = {};
  };

  /// Of a lane's access. The page is null if that is a fault.
  struct Place {
    Object* object = nullptr;
    Page* page = nullptr;
    Word address = 0;
    int at = 0;
  };

  struct Copy {
    Place to;
    int instruction;
    int group;
    std::array<std::uint32_t, 4> data;
    bool is_defined;
  };

  struct Thread {
    int last_access = -1;  ///< Since the last barrier.
    int groups = 0;        ///< Of copies, that it has committed.
    std::vector<Copy> copies = {};
  };

  struct Stop {};

  // block.cpp
  void begin(std::int64_t number);
  bool run_warp(Warp& warp);
  void advance(Path path);
  void check_progress(int lane);
  [[nodiscard]] std::int64_t work() const { return steps_ + (memory_.taken() - first_taken_) / 12; }
  void compute(Mask lanes);
  void steer(Path const& path);
  void branch(Path const& path);
  void call(Path const& path);
  void leave(Path const& path);
  void follow(Warp& warp, Path path, Edge const& edge);
  std::shared_ptr<Frame> new_frame(Function const& function, Word start);
  void copy_parts(Mask lanes, Frame const& from, std::span<FramePart const> sources, Frame const& to,
                  std::span<FramePart const> targets);
  void check_defined(Slot slot, Mask lanes, std::string_view use);
  [[noreturn]] void stop(int lane, std::string why);

  // accesses.cpp
  void access(Mask lanes);
  Place locate(int lane, int which, Space space, int bytes);
  void load(int lane, Place const& place);
  void store(int lane, Place const& place);
  void atomic(int lane, Place const& place);
  void begin_copy(int lane, Place const& to, Place const& from, int bytes);
  void finish_copies(Mask lanes);
  void note_read(int lane, Place const& place, int bytes);
  void note_write(int lane, Place const& place, int at, int bytes, bool is_same);
  void report_race(int lane, Place const& place, Touch earlier, std::string_view does);
  void check_broadcast(Mask lanes);
  void price(Object const& object, hardware::Request& request);
  [[nodiscard]] Touch touch(int lane, Place const& place) const;

  // synchronisation.cpp
  void arrive(Path const& path);
  void open_if_full(Barrier& barrier, bool by_force = false);
  void check_attendance(Barrier const& barrier);
  std::vector<bool> const& reachable_from(int instruction);
  void meet(Warp& warp, bool by_force = false);
  void exchange(Warp& warp, std::span<Path const* const> paths, Mask group);
  bool break_deadlock();

  // printing.cpp
  void print(Mask lanes);
  std::optional<Word> peek(int lane, Word address, int bytes);
  std::string string_at(int lane, Word address);
  Word passed(int lane, std::size_t which);

  [[nodiscard]] Word* row(Slot slot, Frame& frame, Warp& warp) {
    std::vector<Word>& bank = slot.bank == Slot::Bank::frame     ? frame.rows
                              : slot.bank == Slot::Bank::uniform ? uniform_
                                                                 : warp.rows;
    return &bank[static_cast<std::size_t>(slot.index) * width_];
  }
  [[nodiscard]] Word* row(Slot slot) { return row(slot, *frame_, *warp_); }
  [[nodiscard]] static Poison poison_of(Slot slot, Frame const& frame) {
    return slot.bank == Slot::Bank::frame ? frame.poison[slot.index] : Poison{};
  }
  static void set_poison(Frame& frame, Slot slot, Mask lanes, Poison given) {
    Poison& own = frame.poison[slot.index];
    own = {(own.lanes & ~lanes) | (given.lanes & lanes),
           (given.lanes & lanes) != 0 ? given.origin : own.origin};
  }
  /// Those of `lanes` where the predicate holds.
  [[nodiscard]] Mask truths(Slot slot, Mask lanes);
  [[nodiscard]] int thread_of(int lane) const { return warp_->number * width_ + lane; }
  [[nodiscard]] Instruction const& now() const { return kernel_.instructions[at_]; }
  [[nodiscard]] Witness witness(int thread, std::string what) const {
    return {index_, unflattened(thread, launch_.block), std::move(what)};
  }
  template <class Describe>
  void report(Fault fault, int instruction, int other, int thread, Describe const& describe) {
    if (std::tuple const key(fault, instruction, other); !record_.faults.contains(key))
      record_.faults.emplace(key, witness(thread, describe()));
  }

  Kernel const& kernel_;
  Launch const& launch_;
  Memory& memory_;
  Record& record_;
  int width_;
  bool reads_clock_ = false;
  Ordering ordering_;
  std::vector<Word> uniform_;
  std::vector<Warp> warps_;
  std::vector<Thread> threads_;
  std::array<Barrier, 16> barriers_;
  std::map<int, std::vector<bool>> reachable_;
  std::map<int, std::pair<int, Place>> undefined_loads_;  ///< The latest of each instruction, and its thread.

  hardware::Dim3 index_;
  int live_threads_ = 0;
  std::int64_t steps_ = 0;
  std::int64_t patience_ = 0;
  std::int64_t next_check_ = 0;
  std::int64_t first_taken_ = 0;  ///< Of memory, when the block began and at the last check.
  std::int64_t last_taken_ = 0;
  /// Rounds of a loop that has read flags and changed nothing. It is then waiting for another thread.
  int spins_ = 0;
  bool has_polled_ = false;

  // Of the instruction at hand.
  Warp* warp_ = nullptr;
  Frame* frame_ = nullptr;
  int at_ = 0;
};

}  // namespace transom::check

#include "learn/check/run/block.hpp"

#include <climits>
#include <utility>

#include "math/arithmetic.hpp"
#include "os/fail.hpp"

namespace transom::check {
namespace {

bool reads_clock(Instruction const& instruction) {
  return std::ranges::any_of(instruction.sources, [](Slot slot) {
    return slot.bank == Slot::Bank::uniform && slot.index == clock_row;
  });
}

void fill_row(std::vector<Word>& rows, int width, std::size_t index, Word value) {
  std::fill_n(&rows[index * width], width, value);
}

void fill_rows(std::vector<Word>& rows, int width, std::size_t first, hardware::Dim3 const& values) {
  for (std::int64_t const value : {values.x, values.y, values.z}) fill_row(rows, width, first++, value);
}

}  // namespace

std::string place_text(Object const& object, Word address) {
  return fmt::format("byte {} of {}", static_cast<std::int64_t>(address - object.base), object.name);
}

std::string index_text(hardware::Dim3 const& index, hardware::Dim3 const& sizes) {
  if (sizes.z != 1) return fmt::format("({}, {}, {})", index.x, index.y, index.z);
  return sizes.y != 1 ? fmt::format("({}, {})", index.x, index.y) : std::to_string(index.x);
}

Block::Block(Kernel const& kernel, Launch const& launch, Memory& memory, Record& record)
    : kernel_(kernel),
      launch_(launch),
      memory_(memory),
      record_(record),
      width_(launch.gpu.warp_size),
      reads_clock_(std::ranges::any_of(kernel.instructions, reads_clock)),
      ordering_(launch.threads(), width_, launch.gpu.vendor == hardware::Vendor::amd),
      uniform_((first_number_row + kernel.numbers.size()) * width_),
      warps_(math::round_up(launch.threads(), width_) / width_) {
  fill_rows(uniform_, width_, block_size_row, launch.block);
  fill_rows(uniform_, width_, grid_size_row, launch.grid);
  fill_row(uniform_, width_, dynamic_shared_row, launch.shared_bytes);
  for (std::size_t index = first_number_row; Word const number : kernel.numbers)
    fill_row(uniform_, width_, index++, number);
  for (int number = 0; Warp & warp : warps_) {
    warp.number = number++;
    warp.rows.resize(static_cast<std::size_t>(thread_rows) * width_);
    warp.first_frame = new_frame(kernel.functions[0], memory.stacks().base);
    for (int lane = 0; lane < width_; ++lane) {
      auto const [x, y, z] = unflattened(warp.number * width_ + lane, launch.block);
      Mask const below = low_bits(lane);
      Mask const up_to = low_bits(lane + 1);
      std::array<Word, thread_rows> const values{
          Word(x), Word(y), Word(z),        Word(lane), Word(warp.number),
          below,   up_to,   up_to & ~below, ~below,     ~up_to};
      for (std::size_t index = 0; index < values.size(); ++index)
        warp.rows[index * width_ + lane] = values[index];
    }
  }
}

std::shared_ptr<Block::Frame> Block::new_frame(Function const& function, Word start) {
  std::int64_t const words = std::int64_t{function.registers} * width_;
  memory_.charge(words * 8);
  std::shared_ptr<Frame> frame(new Frame{.rows = std::vector<Word>(words),
                                         .poison = std::vector<Poison>(function.registers),
                                         .start = start,
                                         .end = start + function.frame_bytes,
                                         .function = &function},
                               [&memory = memory_, words](Frame const* old) {
                                 memory.refund(words * 8);
                                 delete old;
                               });
  fill_row(frame->rows, width_, frame_address_row, start);
  std::ranges::fill(std::span(frame->poison).subspan(first_register_row), Poison{~Mask{0}});
  return frame;
}

void Block::begin(std::int64_t number) {
  if (ordering_.is_late()) {
    memory_.forget_accesses();
    ordering_.restart();
  }
  ordering_.begin_block(number);
  memory_.begin_block();
  index_ = unflattened(number, launch_.grid);
  fill_rows(uniform_, width_, block_index_row, index_);
  live_threads_ = launch_.threads();
  threads_.assign(live_threads_, {});
  barriers_ = {};
  steps_ = next_check_ = 0;
  first_taken_ = last_taken_ = memory_.taken();
  for (Warp& warp : warps_) {
    warp.live = low_bits(std::min(live_threads_ - warp.number * width_, width_));
    std::ranges::fill(std::span(warp.first_frame->poison).subspan(first_register_row), Poison{~Mask{0}});
    warp.yielded.clear();
    warp.meeting.clear();
    warp.ready = {{warp.live, 0, 0, warp.first_frame}};
  }
}

bool Block::run(std::int64_t number, std::int64_t patience) {
  begin(number);
  patience_ = patience;
  bool is_finished = true;
  try {
    for (bool has_moved = true; has_moved || break_deadlock();) {
      has_moved = false;
      for (Warp& warp : warps_) has_moved |= run_warp(warp);
    }
  } catch (Stop const&) {
    is_finished = record_.stopped.has_value();
  }
  record_.work += work() + launch_.threads() / 4 + 50;
  return is_finished;
}

void Block::check_progress(int lane) {
  if (steps_ > launch_.most_steps) {
    stop(lane, fmt::format("has not ended after its block's {} steps. If the loop does end, raise --limit",
                           launch_.most_steps));
  }
  if (std::exchange(last_taken_, memory_.taken()) < memory_.taken() && work() > patience_) throw Stop{};
  next_check_ = std::min(steps_ + 10'000, launch_.most_steps);
}

bool Block::run_warp(Warp& warp) {
  warp_ = &warp;
  for (Path& path : std::exchange(warp.yielded, {})) follow(warp, path, {path.at, path.rank});
  bool const has_work = !warp.ready.empty();
  while (!warp.ready.empty()) {
    auto const first = std::ranges::min_element(
        warp.ready, {}, [](Path const& path) { return std::pair(-path.frame->depth, path.rank); });
    Path path = std::move(*first);
    warp.ready.erase(first);
    advance(std::move(path));
  }
  return has_work;
}

Mask Block::truths(Slot slot, Mask lanes) {
  Word const* const values = row(slot);
  Mask found = 0;
  for (int lane = 0; lane < width_; ++lane) found |= (values[lane] & 1) << lane;
  return (slot.is_negated ? ~found : found) & lanes;
}

void Block::advance(Path path) {
  frame_ = path.frame.get();
  int rival = INT_MAX;
  for (Path const& other : warp_->ready)
    rival = other.frame == path.frame ? std::min(rival, other.rank) : rival;
  for (at_ = path.at;; at_ = now().next.to) {
    Instruction const& instruction = now();
    if (++steps_ > next_check_) check_progress(std::countr_zero(path.lanes));
    Mask lanes = path.lanes;
    if (instruction.guard) {
      check_defined(*instruction.guard, lanes, "decides a branch");
      lanes = truths(*instruction.guard, lanes);
      if (instruction.action == Action::branch) {
        Branching& count = record_.counts.branches[at_];
        count.executed += 1;
        count.divergent += lanes != 0 && lanes != path.lanes ? 1 : 0;
      }
    }
    if (instruction.action == Action::compute) {
      compute(lanes);
    } else if (lanes != 0 && instruction.action <= Action::fence) {
      access(lanes);
    } else if (lanes != 0) {
      if (lanes != path.lanes) follow(*warp_, {path.lanes & ~lanes, at_, 0, path.frame}, instruction.next);
      return steer({lanes, at_, 0, std::move(path.frame)});
    }
    if (instruction.next.rank >= rival || instruction.next.goes_back)
      return follow(*warp_, std::move(path), instruction.next);
  }
}

void Block::compute(Mask lanes) {
  Instruction const& instruction = now();
  Rows rows{lanes, {}, {}};
  rows.results.fill(row({Slot::Bank::frame, discarded_row}));
  rows.sources.fill(uniform_.data());
  std::array<Mask, Rows::most> given{};
  Poison poison;
  for (std::size_t at = 0; Slot const source : instruction.sources) {
    Poison const own = poison_of(source, *frame_);
    if ((own.lanes & lanes) != 0) poison = {poison.lanes | own.lanes, own.origin};
    given[at] = own.lanes;
    rows.sources[at++] = row(source);
  }
  if (poison.lanes != 0 && instruction.spread != Spread::any) {
    for_each_lane(poison.lanes & lanes, [&](int lane) {
      auto const is_known = [&](int at) { return (given[at] >> lane & 1) == 0; };
      auto const decides = [&](int at) {
        bool const is_zero = instruction.type.extended(rows.sources[at][lane]) == 0;
        return is_known(at) &&
               (instruction.spread == Spread::all || is_zero == (instruction.spread == Spread::unless_zero));
      };
      bool const is_clean = instruction.spread == Spread::selected
                                ? is_known(2) && is_known((rows.sources[2][lane] & 1) != 0 ? 0 : 1)
                                : decides(0) || decides(1);
      if (is_clean) poison.lanes &= ~(Mask{1} << lane);
    });
  }
  // The compiler's own moves have no line worth naming.
  if (poison.lanes != 0 && poison.origin < 0 && !instruction.text.starts_with("mov")) poison.origin = at_;
  for (std::size_t at = 0; Slot const result : instruction.results) {
    rows.results[at++] = row(result);
    set_poison(*frame_, result, lanes, poison);
  }
  instruction.compute(rows);
}

void Block::check_defined(Slot slot, Mask lanes, std::string_view use) {
  Poison const poison = poison_of(slot, *frame_);
  if ((poison.lanes & lanes) == 0) return;
  int const origin = poison.origin < 0 ? at_ : poison.origin;
  auto const load = undefined_loads_.find(origin);
  bool const is_loaded = load != undefined_loads_.end();
  int const thread = is_loaded ? load->second.first : thread_of(std::countr_zero(poison.lanes & lanes));
  report(Fault::uninitialized, origin, at_, thread, [&] {
    std::string const what = is_loaded
                                 ? place_text(*load->second.second.object, load->second.second.address) +
                                       ", which nothing has written"
                             : kernel_.instructions[origin].action == Action::shuffle
                                 ? "a lane that takes no part"
                                 : "a variable that has not been given a value";
    return fmt::format("reads {}, and such a value {}", what, use);
  });
}

void Block::stop(int lane, std::string why) {
  record_.stopped.emplace(at_, witness(thread_of(lane), std::move(why)));
  throw Stop{};
}

void Block::follow(Warp& warp, Path path, Edge const& edge) {
  path.at = edge.to;
  path.rank = edge.rank;
  if (edge.goes_back) {
    if (reads_clock_) fill_row(uniform_, width_, clock_row, static_cast<Word>(record_.work + steps_) * 64);
    if (std::exchange(has_polled_, false) && ++spins_ % 64 == 0)
      return warp.yielded.push_back(std::move(path));
  }
  for (Path& other : warp.ready) {
    if (other.at == path.at && other.rank == path.rank && other.frame == path.frame) {
      other.lanes |= path.lanes;
      return;
    }
  }
  warp.ready.push_back(std::move(path));
}

void Block::steer(Path const& path) {
  Instruction const& instruction = now();
  int const first = std::countr_zero(path.lanes);
  switch (instruction.action) {
    case Action::branch:
      return branch(path);
    case Action::call:
      return call(path);
    case Action::leave:
    case Action::exit:
      return leave(path);
    case Action::barrier:
    case Action::arrive:
      return arrive(path);
    case Action::sync_warp:
    case Action::shuffle:
    case Action::vote:
    case Action::match:
    case Action::reduce:
      warp_->meeting.push_back(path);
      return meet(*warp_);
    case Action::active_mask:
      for_each_lane(path.lanes, [&](int lane) { row(instruction.results[0])[lane] = path.lanes; });
      set_poison(*frame_, instruction.results[0], path.lanes, {});
      break;
    case Action::print:
      print(path.lanes);
      break;
    case Action::assertion:
      stop(first, fmt::format("fails the assertion `{}`", string_at(first, passed(first, 0))));
    case Action::trap:
      stop(first, "traps");
    case Action::nothing:
      break;
    default:
      throw Unsupported{at_};
  }
  follow(*warp_, path, instruction.next);
}

void Block::branch(Path const& path) {
  std::vector<Edge> const& targets = now().targets;
  if (targets.size() == 1) return follow(*warp_, path, targets[0]);
  check_defined(now().sources[0], path.lanes, "decides a branch");
  std::size_t const before = warp_->ready.size();
  for_each_lane(path.lanes, [&](int lane) {
    Word const choice = row(now().sources[0])[lane] & 0xffffffff;
    if (choice >= targets.size()) stop(lane, "jumps outside its table of cases");
    follow(*warp_, {Mask{1} << lane, 0, 0, path.frame}, targets[choice]);
  });
  Branching& count = record_.counts.branches[at_];
  count.executed += 1;
  count.divergent += warp_->ready.size() > before + 1 ? 1 : 0;
}

void Block::copy_parts(Mask lanes, Frame const& from, std::span<FramePart const> sources, Frame const& to,
                       std::span<FramePart const> targets) {
  for (std::size_t part = 0; part < std::min(sources.size(), targets.size()); ++part) {
    int const bytes = std::min(sources[part].bytes, targets[part].bytes);
    steps_ += bytes;
    for_each_lane(lanes, [&](int lane) {
      for (int at = 0; at < bytes; ++at) {
        Word const source = from.start + sources[part].offset + at;
        Word const target = to.start + targets[part].offset + at;
        Page const& page = memory_.stack_page(thread_of(lane), source);
        auto const [in, out] = std::pair<int, int>(source % Page::bytes, target % Page::bytes);
        memory_.stack_page(thread_of(lane), target)
            .write(out, 1, page.read(in, 1), page.is_any_defined(in, 1));
      }
    });
  }
}

void Block::call(Path const& path) {
  constexpr int deepest = 1000;
  Word const* const callees = row(now().sources[0]);
  for (Mask left = path.lanes; left != 0;) {
    int const first = std::countr_zero(left);
    Mask lanes = 0;
    for_each_lane(left, [&](int lane) { lanes |= Mask{callees[lane] == callees[first]} << lane; });
    left &= ~lanes;
    if (callees[first] == 0 || callees[first] >= kernel_.functions.size())
      stop(first, "calls through a pointer that is not a function's");
    Function const& function = kernel_.functions[callees[first]];
    Word const start = math::round_up<Word>(frame_->end, 32);
    if (frame_->depth == deepest ||
        start + function.frame_bytes > memory_.stacks().base + Memory::stack_bytes)
      stop(first, fmt::format("overflows its stack, {} calls deep", frame_->depth));
    std::shared_ptr<Frame> const frame = new_frame(function, start);
    steps_ += function.registers / 8;
    frame->depth = frame_->depth + 1;
    frame->call = at_;
    frame->caller = path.frame;
    copy_parts(lanes, *frame_, now().passed, *frame, function.parameters);
    follow(*warp_, {lanes, 0, 0, frame}, {function.first});
  }
}

void Block::leave(Path const& path) {
  if (now().action == Action::leave && frame_->caller) {
    Instruction const& site = kernel_.instructions[frame_->call];
    copy_parts(path.lanes, *frame_, frame_->function->results, *frame_->caller, site.returned);
    return follow(*warp_, {path.lanes, 0, 0, frame_->caller}, site.next);
  }
  warp_->live &= ~path.lanes;
  live_threads_ -= std::popcount(path.lanes);
  meet(*warp_);
  for (Barrier& barrier : barriers_) open_if_full(barrier);
}

}  // namespace transom::check

// Loads, stores, atomics and copies: each lane's is checked and done, and then the warp's request is priced.
#include <cmath>

#include "arch/requests.hpp"
#include "learn/check/run/block.hpp"

namespace transom::check {
namespace {

/// An access takes about as long as so many other instructions.
constexpr int access_work = 16;

}  // namespace

Word combined(Combine how, Format type, Word old, Word given, Word replacement) {
  if (type.is_float() && how <= Combine::max) {
    Word result = 0;
    for (int which = 0; which < type.count; ++which) {
      double const a = decode_float(type, old, which);
      double const b = decode_float(type, given, which);
      double const value = how == Combine::add   ? a + b
                           : how == Combine::min ? std::fmin(a, b)
                                                 : std::fmax(a, b);
      result |= encode_float(type, value) << which * type.bits;
    }
    return result;
  }
  old = type.extended(old);
  given = type.extended(given);
  Word const flip = type.is_signed() ? Word{1} << 63 : 0;
  // clang-format off
  switch (how) {
    case Combine::add:              return old + given;
    case Combine::min:              return std::min(old ^ flip, given ^ flip) ^ flip;
    case Combine::max:              return std::max(old ^ flip, given ^ flip) ^ flip;
    case Combine::bit_and:          return old & given;
    case Combine::bit_or:           return old | given;
    case Combine::bit_xor:          return old ^ given;
    case Combine::increment:        return old >= given ? 0 : old + 1;
    case Combine::decrement:        return old == 0 || old > given ? given : old - 1;
    case Combine::compare_and_swap: return old == given ? replacement : old;
    case Combine::exchange:         break;
  }
  // clang-format on
  return given;
}

void Block::access(Mask lanes) {
  Instruction const& instruction = now();
  Action const action = instruction.action;
  if (action == Action::commit || action == Action::wait) return finish_copies(lanes);
  if (action == Action::fence || instruction.releases)
    for_each_lane(lanes, [&](int lane) { ordering_.release(thread_of(lane)); });
  if (action == Action::fence) return;

  steps_ += instruction.space == Space::parameter ? access_work / 4 : access_work;
  has_polled_ |= action != Action::store && (instruction.is_atomic || instruction.is_volatile);
  bool const is_copy = action == Action::copy_async;
  for (int which = 0; which <= (is_copy ? 1 : 0); ++which)
    check_defined(instruction.sources[which], lanes, "becomes an address");

  if (instruction.space == Space::constant) check_broadcast(lanes);
  std::array<hardware::Request, 3> requests;  // In the order of the spaces.
  std::array<Object const*, 3> objects{};
  auto const add = [&](int lane, Place const& place) {
    if (place.page == nullptr || place.object->space > Space::local) return;
    auto const space = static_cast<std::size_t>(place.object->space);
    objects[space] = place.object;
    requests[space].active |= Mask{1} << lane;
    requests[space].addresses[lane] = place.address;
    if (place.object->space != Space::local) threads_[thread_of(lane)].last_access = at_;
  };
  for_each_lane(lanes, [&](int lane) {
    Place const place = locate(lane, 0, is_copy ? Space::shared : instruction.space, instruction.bytes);
    add(lane, place);
    if (action == Action::load) return load(lane, place);
    if (action == Action::store) return store(lane, place);
    if (action == Action::atomic) return atomic(lane, place);
    auto const bytes =
        static_cast<int>(std::min<Word>(row(instruction.sources[2])[lane] & 0xffffffff, instruction.bytes));
    Place const from = bytes == 0 ? Place{} : locate(lane, 1, Space::global, bytes);
    add(lane, from);
    begin_copy(lane, place, from, bytes);
  });
  for (std::size_t space = 0; space < requests.size() && instruction.machine_bytes != 0; ++space) {
    if (requests[space].active != 0) price(*objects[space], requests[space]);
  }
}

void Block::check_broadcast(Mask lanes) {
  Word const* const addresses = row(now().sources[0]);
  for_each_lane(lanes, [&](int lane) {
    if (addresses[lane] == addresses[std::countr_zero(lanes)]) return;
    report(Fault::constant, at_, -1, thread_of(lane), [] {
      return "reads another address of constant memory than its neighbours, so the lanes take turns";
    });
  });
}

Block::Place Block::locate(int lane, int which, Space space, int bytes) {
  Instruction const& instruction = now();
  Word address = row(instruction.sources[which])[lane] + instruction.offsets[which];
  if (space != Space::global && space != Space::generic) address &= 0xffffffff;
  Object* const object = memory_.near(address);
  bool const writes = instruction.action != Action::load && which == 0;
  auto const fault = [&](Fault kind, auto const& describe) {
    report(kind, at_, -1, thread_of(lane),
           [&] { return fmt::format("{} {} bytes at {}", writes ? "writes" : "reads", bytes, describe()); });
    return Place{};
  };
  bool const is_stack = object != nullptr && object->space == Space::local;
  if (object == nullptr ||
      (space != Space::generic && space != object->space && !(is_stack && space == Space::parameter))) {
    return fault(Fault::out_of_bounds, [&] { return fmt::format("{:#x}, which is in no array", address); });
  }
  Word const size = is_stack ? frame_->end - object->base : object->bytes;
  if (address - object->base > size || address - object->base + bytes > size) {
    return fault(Fault::out_of_bounds,
                 [&] { return fmt::format("{}, which has {}", place_text(*object, address), size); });
  }
  if (writes && object->space > Space::local)
    return fault(Fault::out_of_bounds, [&] { return place_text(*object, address) + ", which is constant"; });
  if ((address & (instruction.bytes - 1)) != 0) {
    return fault(Fault::misaligned, [&] {
      return fmt::format("{}, whose address is not a multiple of {}", place_text(*object, address),
                         instruction.bytes);
    });
  }
  Page& page = is_stack ? memory_.stack_page(thread_of(lane), address) : memory_.page(*object, address);
  return {object, &page, address, static_cast<int>(address % Page::bytes)};
}

void Block::load(int lane, Place const& place) {
  Instruction const& instruction = now();
  int const bytes = instruction.type.bytes();
  for (int at = place.at; Slot const result : instruction.results) {
    Word const bits = place.page == nullptr ? 0 : place.page->read(at, bytes);
    row(result)[lane] = instruction.type.is_signed() ? instruction.type.extended(bits) : bits;
    // A word with any defined byte may be a struct with padding, or a part of a vector that is ignored.
    bool const is_defined = place.page == nullptr || place.page->is_any_defined(at, bytes);
    Poison poison;
    if (!is_defined) {
      auto const stored = place.page->origins.find(at);
      poison = {~Mask{0}, stored == place.page->origins.end() ? at_ : stored->second};
      if (stored == place.page->origins.end()) undefined_loads_[at_] = {thread_of(lane), place};
    }
    set_poison(*frame_, result, Mask{1} << lane, poison);
    at += bytes;
  }
  if (place.page != nullptr && instruction.action == Action::load) note_read(lane, place, instruction.bytes);
}

void Block::store(int lane, Place const& place) {
  if (place.page == nullptr) return;
  int const bytes = now().type.bytes();
  bool const is_global = place.object->space == Space::global;
  for (int at = place.at; Slot const source : std::span(now().sources).subspan(1)) {
    Word const bits = row(source)[lane] & low_bits(8 * bytes);
    bool const is_defined = (poison_of(source, *frame_).lanes >> lane & 1) == 0;
    if (!is_defined && is_global) check_defined(source, Mask{1} << lane, "is stored");
    if (!is_defined && !is_global) place.page->origins[at] = poison_of(source, *frame_).origin;
    note_write(lane, place, at, bytes, place.page->read(at, bytes) == bits);
    place.page->write(at, bytes, bits, is_defined || is_global);
    at += bytes;
  }
}

void Block::atomic(int lane, Place const& place) {
  Instruction const& instruction = now();
  auto const how = static_cast<Combine>(instruction.choice);
  int const bytes = instruction.type.bytes();
  std::array<Word, 8> given{};  // A result may have the register of a source.
  for (std::size_t at = 1; at < instruction.sources.size(); ++at) {
    check_defined(instruction.sources[at], Mask{1} << lane, "goes into an atomic");
    given[at - 1] = row(instruction.sources[at])[lane];
  }
  load(lane, place);
  if (place.page == nullptr) return;
  for (int part = 0, at = place.at; part * bytes < instruction.bytes; ++part, at += bytes) {
    if (!place.page->is_any_defined(at, bytes) && how != Combine::exchange) {
      report(Fault::uninitialized, at_, -1, thread_of(lane), [&] {
        return fmt::format("updates {}, which nothing has written", place_text(*place.object, place.address));
      });
    }
    Word const old = place.page->read(at, bytes);
    Word const bits = combined(how, instruction.type, old, given[part], given[1]) & low_bits(8 * bytes);
    note_write(lane, place, at, bytes, bits == old);
    place.page->write(at, bytes, bits);
  }
}

// The bytes are undefined from now until the thread waits for them.
void Block::begin_copy(int lane, Place const& to, Place const& from, int bytes) {
  Thread& thread = threads_[thread_of(lane)];
  Copy copy{to, at_, thread.groups, {}, true};
  if (from.page != nullptr) {
    std::memcpy(copy.data.data(), &from.page->data[from.at], bytes);
    copy.is_defined = from.page->is_any_defined(from.at, bytes);
    note_read(lane, from, static_cast<int>(std::bit_floor(static_cast<unsigned>(bytes))));
  }
  if (to.page == nullptr) return;
  note_write(lane, to, to.at, now().bytes, false);
  for (int at = 0; at < now().bytes; at += 4) to.page->write(to.at + at, 4, 0, false);
  if (thread.copies.size() == 1 << 12) stop(lane, "begins thousands of copies and waits for none");
  thread.copies.push_back(copy);
}

void Block::finish_copies(Mask lanes) {
  int const own = at_;
  for_each_lane(lanes, [&, &instruction = now()](int lane) {
    Thread& thread = threads_[thread_of(lane)];
    if (instruction.action == Action::commit || instruction.choice < 0) ++thread.groups;
    if (instruction.action == Action::commit) return;
    std::erase_if(thread.copies, [&](Copy const& copy) {
      if (copy.group >= thread.groups - std::max(instruction.choice, 0)) return false;
      at_ = copy.instruction;
      note_write(lane, copy.to, copy.to.at, now().bytes, false);
      for (int at = 0; at < now().bytes; at += 4)
        copy.to.page->write(copy.to.at + at, 4, copy.data[at / 4], copy.is_defined);
      return true;
    });
  });
  at_ = own;
}

Touch Block::touch(int lane, Place const& place) const {
  bool const is_strong = now().is_atomic || (now().is_volatile && place.object->space == Space::global);
  return {ordering_.now(), static_cast<unsigned>(thread_of(lane)), is_strong ? 1U : 0U,
          static_cast<unsigned>(at_)};
}

void Block::note_read(int lane, Place const& place, int bytes) {
  if (place.object->space > Space::shared) return;
  Touch const own = touch(lane, place);
  int const thread = thread_of(lane);
  for (Cell& cell : memory_.cells(*place.page, place.at, bytes)) {
    if (!ordering_.is_before(cell.write, thread)) {
      bool const is_flag = own.is_strong && cell.write.is_strong;
      is_flag ? ordering_.acquire(thread) : report_race(lane, place, cell.write, "reads");
    }
    cell.reads[ordering_.is_before(cell.reads[0], thread) ? 0 : 1] = own;
  }
}

// Threads that all store the same value, as to a flag, get the same result in any order.
void Block::note_write(int lane, Place const& place, int at, int bytes, bool is_same) {
  if (place.object->space > Space::shared) return;
  if (!is_same) spins_ = 0;
  Touch const own = touch(lane, place);
  int const thread = thread_of(lane);
  bool const is_atomic = now().action == Action::atomic;
  auto const races = [&](Touch other) {
    return !(own.is_strong && other.is_strong) && !ordering_.is_before(other, thread);
  };
  for (Cell& cell : memory_.cells(*place.page, at, bytes)) {
    if (races(cell.write) && (!is_same || is_atomic)) report_race(lane, place, cell.write, "writes");
    if (is_atomic && cell.write.is_strong) ordering_.acquire(thread);
    for (Touch const read : cell.reads) {
      if (races(read)) report_race(lane, place, read, "writes");
      if (is_atomic && now().choice != static_cast<int>(Combine::add) && ordering_.is_of_this_block(read) &&
          static_cast<int>(read.thread) / width_ == warp_->number)
        record_.peeks.insert(static_cast<int>(read.instruction));
    }
    // Later atomics do not race with this one, but they may with the store that it follows.
    if (own.is_strong && !cell.write.is_strong && cell.write.stamp != 0) cell.reads[0] = cell.write;
    cell.write = own;
  }
}

void Block::report_race(int lane, Place const& place, Touch earlier, std::string_view does) {
  report(Fault::race, at_, static_cast<int>(earlier.instruction), thread_of(lane), [&] {
    std::string other = "thread " + index_text(unflattened(earlier.thread, launch_.block), launch_.block);
    Action const action = kernel_.instructions[earlier.instruction].action;
    bool const has_read =
        action == Action::load || (action == Action::copy_async && place.object->space == Space::global);
    std::string_view gap = "with no barrier between";
    if (!ordering_.is_of_this_block(earlier)) {
      other +=
          " of block " + index_text(unflattened(ordering_.block_of(earlier), launch_.grid), launch_.grid);
      gap = "and blocks run in any order";
    } else if (static_cast<int>(earlier.thread) / width_ == warp_->number) {
      other += " of the same warp";
    }
    return fmt::format("{} {}, which {} {}, {}", does, place_text(*place.object, place.address), other,
                       has_read ? "read" : "wrote", gap);
  });
}

void Block::price(Object const& object, hardware::Request& request) {
  Instruction const& instruction = now();
  bool const is_atomic = instruction.action == Action::atomic && !instruction.counts_lanes;
  request.is_store = instruction.action == Action::copy_async ? object.space == Space::shared
                                                              : instruction.action != Action::load;
  int const width = std::min(instruction.machine_bytes, 16);
  // The threads' stacks are interleaved word by word.
  request.bytes = object.space == Space::local ? std::min(width, 4) : width;
  for_each_lane(request.active, [&](int lane) {
    Word& address = request.addresses[lane];
    address &= ~Word(width - 1);
    if (object.space == Space::local) address = (address / 4 * width_ + lane) * 4 + address % 4;
  });
  bool const is_shared = object.space == Space::shared;
  auto const [units, fewest] = arch::units_of(launch_.gpu, request, is_shared, is_atomic);
  int const moved =
      is_atomic && !is_shared ? arch::units_of(launch_.gpu, request, false, false).taken : units;
  int const parts = std::max(instruction.bytes / width, 1);
  Cost& cost = record_.counts.accesses[{at_, object.space}];
  Examples& examples = record_.examples[{at_, object.space}];
  auto const seen = static_cast<Word>(cost.requests / instruction.machine_share) / parts;
  if (is_shared && (seen < 8 || std::has_single_bit(seen - 5))) examples.spread.push_back(request);
  if (units - fewest > examples.most_excess) {
    examples.object = &object;
    examples.most_excess = units - fewest;
    examples.worst = request;
  }
  cost.requests += parts * instruction.machine_share;
  int const words = width / request.bytes;
  double const times = parts * words * instruction.machine_share;
  cost.units += times * moved;
  cost.repeats += times * (units - moved);
  cost.fewest += times * fewest;
}

}  // namespace transom::check

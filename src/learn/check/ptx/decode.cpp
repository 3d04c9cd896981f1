#include "learn/check/ptx/decode.hpp"

#include <span>

#include "os/fail.hpp"

namespace transom::check {
namespace {

std::span<ptx::Operand const> items_of(ptx::Operand const& operand) {
  return operand.kind == ptx::Operand::Kind::list ? operand.items : std::span(&operand, 1);
}

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) != 0;
}

/// Each function gives the action, having filled in the rest.
class Decoder {
 public:
  Decoder(ptx::Statement const& statement, Names& names, int warp_size)
      : operands_(statement.operands), opcode_(statement.opcode), names_(names), warp_size_(warp_size) {
    made_.text = statement.opcode;
    if (statement.guard) made_.guard = source(*statement.guard);
  }

  Instruction instruction() && {
    Action const found = action();
    made_.action = opcode_.is_spent() || found == Action::nothing ? found : Action::unsupported;
    return std::move(made_);
  }

 private:
  Action action() {
    std::string_view const name = opcode_.name;
    if (is_one_of(name, {"ld", "ldu", "st"})) return load_or_store();
    if (name == "atom" || name == "red") return atomic();
    if (name == "cp" && opcode_.take("async")) return asynchronous_copy();
    if (name == "bar" || name == "barrier") return barrier();
    if (is_one_of(name, {"shfl", "vote", "match", "redux", "activemask"})) return warp_operation();
    if (is_one_of(name, {"prefetch", "prefetchu", "nanosleep", "griddepcontrol", "pmevent"}))
      return Action::nothing;
    if (name == "membar" || name == "fence") {
      opcode_.drop_hints();
      opcode_.take_one({"sc", "acq_rel", "release", "acquire"});
      return Action::fence;
    }
    opcode_.take("uni");
    if (name == "bra" || (name == "brx" && opcode_.take("idx"))) {
      made_.targets = names_.targets(operand(name == "bra" ? 0 : 1));
      made_.sources = {name == "bra" ? Slot{} : source(operand(0))};
      return Action::branch;
    }
    if (name == "call") return call();
    if (name == "ret") return Action::leave;
    if (name == "exit") return Action::exit;
    if (name == "trap" || name == "brkpt") return Action::trap;
    made_.compute = arithmetic();
    bool const fits = made_.results.size() <= Rows::most && made_.sources.size() <= Rows::most;
    return made_.compute && fits ? Action::compute : Action::unsupported;
  }

  [[nodiscard]] ptx::Operand const& operand(std::size_t at) const {
    if (at >= operands_.size()) fail(ErrorCode::invalid_argument, "it has too few operands");
    return operands_[at];
  }

  Format format() {
    std::optional<Format> const found = opcode_.take_format();
    if (!found) fail(ErrorCode::invalid_argument, "its type is not known");
    return *found;
  }

  Slot source(ptx::Operand const& given) {
    auto const [slot, offset] = names_.value(given, made_.type);
    if (offset != 0) fail(ErrorCode::invalid_argument, "only `mov` and an access can add to an address");
    return {slot.bank, slot.index, given.is_negated};
  }

  void add_results(ptx::Operand const& given) {
    for (ptx::Operand const& item : items_of(given)) made_.results.push_back(names_.result(item));
  }

  void add_sources(std::size_t first, std::size_t most = SIZE_MAX) {
    for (std::size_t at = first; at < operands_.size() && at - first < most; ++at) {
      for (ptx::Operand const& item : items_of(operands_[at])) made_.sources.push_back(source(item));
    }
  }

  void add_address(ptx::Operand const& given) {
    auto const [slot, offset] = names_.value(given, {});
    made_.offsets.at(made_.sources.size()) = offset;
    made_.sources.push_back(slot);
  }

  Compute arithmetic() {
    std::string_view const name = opcode_.name;
    if (name == "cvta" || name == "mov") return move();
    if (name == "isspacep") {
      add_results(operand(0));
      add_sources(1);
      return lanewise([space = opcode_.take_space()](Word address) { return space_at(address) == space; });
    }
    Format const first = format();
    bool const has_two = is_one_of(name, {"cvt", "set"});
    made_.type = has_two ? format() : first;
    add_results(operand(0));
    add_sources(1);
    if (name == "cvt") return conversion(opcode_, first, made_.type);
    if (name == "setp" || name == "set") {
      bool const negates = made_.sources.size() > 2 && made_.sources[2].is_negated;
      return comparison(opcode_, made_.type, has_two ? std::optional(first) : std::nullopt, negates);
    }
    if (std::ranges::any_of(made_.sources, &Slot::is_negated)) return {};
    if (name == "selp") {
      made_.spread = Spread::selected;
      return lanewise([](Word a, Word b, Word c) { return (c & 1) != 0 ? a : b; });
    }
    if (first.is_float()) return float_arithmetic(opcode_, first, made_.sources.size());
    bool const takes_carry = is_one_of(name, {"addc", "subc", "madc"});
    bool const gives_carry = opcode_.take("cc");
    if (takes_carry || gives_carry) {
      made_.sources.resize(3);
      made_.sources.push_back(takes_carry ? Slot{Slot::Bank::frame, carry_row} : Slot{});
      made_.results.push_back({Slot::Bank::frame, gives_carry ? carry_row : discarded_row});
      return carrying_arithmetic(opcode_, first);
    }
    if (is_one_of(name, {"prmt", "shf", "bfi"})) made_.spread = Spread::all;
    if (name == "and") made_.spread = Spread::unless_zero;
    if (name == "or") made_.spread = first.bits == 1 ? Spread::unless_true : Spread::all;
    return integer_arithmetic(opcode_, first);
  }

  Compute move() {
    opcode_.take("to");
    opcode_.take_space();
    made_.type = format();
    add_results(operand(0));
    if (operand(1).kind == ptx::Operand::Kind::list) {
      add_sources(1, 1);
      made_.spread = Spread::all;
      int const bits = made_.type.bytes() * 8 / std::max(static_cast<int>(made_.sources.size()), 1);
      return lanewise([bits](Word a, Word b, Word c, Word d) {
        Word packed = 0;
        for (Word const part : {d, c, b, a}) packed = packed << (bits & 63) | (part & low_bits(bits));
        return packed;
      });
    }
    auto const [slot, offset] = names_.value(operand(1), made_.type);
    made_.sources = {slot};
    int const parts = static_cast<int>(made_.results.size());
    if (parts <= 1) return lanewise([added = offset](Word a) { return a + added; });
    return [parts, bits = made_.type.bytes() * 8 / parts](Rows const& rows) {
      for_each_lane(rows.lanes, [&](int lane) {
        Word const packed = rows.sources[0][lane];
        for (int part = 0; part < parts; ++part) rows.results[part][lane] = packed >> part * bits;
      });
    };
  }

  /// Gives the number of elements.
  int begin_access() {
    opcode_.drop_hints();
    made_.space = opcode_.take_space();
    made_.is_volatile = opcode_.take("volatile");
    int const order = opcode_.take_one({"relaxed", "acquire", "release", "acq_rel"});
    made_.is_atomic = order >= 0;
    made_.releases = order >= 2;
    int const count = 1 << (1 + opcode_.take_one({"v2", "v4", "v8"}));
    made_.type = format();
    made_.bytes = count * made_.type.bytes();
    return count;
  }

  Action load_or_store() {
    std::size_t const count = begin_access();
    bool const is_store = opcode_.name == "st";
    add_address(operand(is_store ? 0 : 1));
    is_store ? add_sources(1, 1) : add_results(operand(0));
    if ((is_store ? made_.sources.size() - 1 : made_.results.size()) != count || made_.bytes > 32)
      return Action::unsupported;
    return is_store ? Action::store : Action::load;
  }

  int combination() {
    return opcode_.take_one({"add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas"});
  }

  Action atomic() {
    std::size_t const count = begin_access();
    opcode_.take("noftz");
    made_.is_atomic = true;
    made_.choice = combination();
    std::size_t const address = opcode_.name == "atom" ? 1 : 0;
    if (address == 1) add_results(operand(0));
    add_address(operand(address));
    bool const compares = made_.choice == static_cast<int>(Combine::compare_and_swap);
    add_sources(address + 1, compares ? 2 : 1);
    bool const fits = made_.sources.size() == 1 + (compares ? 2 : count) && made_.results.size() <= count &&
                      made_.bytes <= 16 && count <= 8 && (!compares || count == 1);
    return made_.choice >= 0 && fits ? Action::atomic : Action::unsupported;
  }

  Action asynchronous_copy() {
    if (opcode_.take("commit_group")) return Action::commit;
    if (int const which = opcode_.take_one({"wait_group", "wait_all"}); which >= 0) {
      made_.choice = which == 0 ? static_cast<int>(operand(0).bits & 0xffff) : -1;
      return Action::wait;
    }
    bool const has_policy = opcode_.take("L2::cache_hint");
    opcode_.drop_hints();
    if (opcode_.take_space() != Space::shared || opcode_.take_space() != Space::global)
      return Action::unsupported;
    add_address(operand(0));
    add_address(operand(1));
    made_.bytes = static_cast<int>(operand(2).bits & 0xff);
    ptx::Operand const& size = operand(operands_.size() > (has_policy ? 4 : 3) ? 3 : 2);
    made_.sources.push_back(source(size));
    bool const is_valid =
        (made_.bytes == 4 || made_.bytes == 8 || made_.bytes == 16) && !size.name.starts_with("%p");
    return is_valid ? Action::copy_async : Action::unsupported;
  }

  /// Its sources are the barrier's number, the count of threads or 0, and a predicate.
  Action barrier() {
    if (opcode_.take("warp") && opcode_.take("sync")) {
      made_.sources = {warp_size_ == 32 ? source(operand(0)) : Slot{}};
      return Action::sync_warp;
    }
    opcode_.take("cta");
    made_.is_aligned = opcode_.take("aligned") || opcode_.name == "bar";
    int const form = opcode_.take_one({"sync", "arrive", "red"});
    made_.choice = opcode_.take_one({"popc", "and", "or"});
    if (form == 2) {
      made_.type = format();
      add_results(operand(0));
    }
    add_sources(form == 2 ? 1 : 0);
    if (form == 2 && made_.sources.size() == 2) made_.sources.insert(made_.sources.begin() + 1, Slot{});
    made_.sources.resize(3);
    return form < 0 ? Action::unsupported : form == 1 ? Action::arrive : Action::barrier;
  }

  /// The HIP header writes `.wave` for an AMD GPU's, which are among the lanes that are active.
  Action warp_operation() {
    std::string_view const name = opcode_.name;
    bool const has_mask = opcode_.take("sync");
    bool const is_wave = opcode_.take("wave");
    if (warp_size_ != 32 && !is_wave)
      fail(ErrorCode::invalid_argument, "it is for warps of 32, and this GPU's have {}", warp_size_);
    made_.choice = name == "shfl"    ? opcode_.take_one({"up", "down", "bfly", "idx"})
                   : name == "redux" ? combination()
                                     : opcode_.take_one({"all", "any", "uni", "ballot"});
    made_.type = format();
    add_results(operand(0));
    add_sources(1);
    if (name == "activemask") return Action::active_mask;
    if (!has_mask) made_.sources.emplace_back();
    if (made_.choice < 0 || made_.results.empty() || made_.sources.size() != (name == "shfl" ? 4 : 2))
      return Action::unsupported;
    return name == "shfl"    ? Action::shuffle
           : name == "vote"  ? Action::vote
           : name == "match" ? Action::match
                             : Action::reduce;
  }

  Action call() {
    auto const parts = [&](ptx::Operand const& list) {
      std::vector<FramePart> found;
      for (ptx::Operand const& item : items_of(list)) found.push_back(names_.frame_part(item));
      return found;
    };
    std::size_t const at = operand(0).kind == ptx::Operand::Kind::list ? 1 : 0;
    if (at == 1) made_.returned = parts(operand(0));
    if (at + 1 < operands_.size() && operand(at + 1).kind == ptx::Operand::Kind::list)
      made_.passed = parts(operand(at + 1));
    if (!names_.is_external(operand(at))) {
      made_.sources = {source(operand(at))};
      return Action::call;
    }
    made_.text = fmt::format("call {}", operand(at).name);
    if (operand(at).name == "vprintf" && made_.passed.size() == 2) return Action::print;
    return operand(at).name == "__assertfail" && !made_.passed.empty() ? Action::assertion
                                                                       : Action::unsupported;
  }

  std::vector<ptx::Operand> const& operands_;
  Opcode opcode_;
  Names& names_;
  int warp_size_;
  Instruction made_;
};

}  // namespace

Instruction decode(ptx::Statement const& statement, Names& names, int warp_size) {
  try {
    return Decoder(statement, names, warp_size).instruction();
  } catch (Error const& error) {
    if (error.code() != ErrorCode::invalid_argument) throw;
    return {.text = fmt::format("{} ({})", statement.opcode, error.what())};
  }
}

}  // namespace transom::check

// Gives each name its register, its place in a frame or its address.
#include <algorithm>
#include <cmath>
#include <deque>
#include <set>
#include <span>

#include "learn/check/ptx/decode.hpp"
#include "math/arithmetic.hpp"
#include "os/fail.hpp"

namespace transom::check {
namespace {

constexpr int most_frame_bytes = 512 << 10;
constexpr std::size_t most_instructions = 1 << 21;

Word converted(ptx::Operand const& number, Format type) {
  using Kind = ptx::Operand::Kind;
  if (number.kind == Kind::integer || !type.is_float() || type.count != 1) return number.bits;
  Format const written{Format::Kind::ieee, number.kind == Kind::float32 ? 32 : 64};
  return written.bits == type.bits ? number.bits : encode_float(type, decode_float(written, number.bits));
}

std::optional<Slot> special_register(std::string_view name) {
  using enum Slot::Bank;
  // clang-format off
  static constexpr auto rows = std::to_array<std::pair<std::string_view, Slot>>({
      {"%tid", {thread, thread_index_row}}, {"%ctaid", {uniform, block_index_row}},
      {"%ntid", {uniform, block_size_row}}, {"%nctaid", {uniform, grid_size_row}},
      {"%laneid", {thread, lane_row}}, {"%warpid", {thread, warp_row}}, {"%smid", {uniform, zero_row}},
      {"%lanemask_lt", {thread, first_lane_mask_row}}, {"%lanemask_le", {thread, first_lane_mask_row + 1}},
      {"%lanemask_eq", {thread, first_lane_mask_row + 2}}, {"%lanemask_ge", {thread, first_lane_mask_row + 3}},
      {"%lanemask_gt", {thread, first_lane_mask_row + 4}},
      {"%clock", {uniform, clock_row}}, {"%clock64", {uniform, clock_row}}, {"%globaltimer", {uniform, clock_row}},
      {"%dynamic_smem_size", {uniform, dynamic_shared_row}}});
  // clang-format on
  std::size_t const dot = name.find('.');
  auto const* const found = std::ranges::find(rows, name.substr(0, dot), &decltype(rows)::value_type::first);
  if (found == rows.end()) return std::nullopt;
  if (dot == name.npos) return found->second;
  std::size_t const axis = std::string_view(".x.y.z").find(name.substr(dot));
  if (found - rows.begin() >= 4 || axis == name.npos) return std::nullopt;
  return Slot{found->second.bank, found->second.index + static_cast<int>(axis / 2)};
}

class Linker final : private Names {
 public:
  Linker(ptx::Module const& module, Linking const& linking) : module_(module), linking_(linking) {
    for (ptx::Variable const& variable : module.variables) globals_[variable.name] = &variable;
    for (ptx::Function const& function : module.functions) {
      if (function.has_body || !written_.contains(function.name)) written_[function.name] = &function;
    }
  }

  Kernel kernel(ptx::Function const& entry) && {
    number_of(entry);
    for (std::size_t done = 0; done < reached_.size() || !uninitialised_.empty();) {
      if (uninitialised_.empty()) {
        add_function(reached_[done++]);
      } else {
        initialise(*uninitialised_.front());
        uninitialised_.pop_front();
      }
    }
    if (kernel_.files.empty()) kernel_.files.emplace_back();
    return std::move(kernel_);
  }

 private:
  struct Reached {
    ptx::Function const* function;
    Line caller;  ///< It stands for code that has no line of the user's.
  };
  using Scoped = std::pair<int, std::string_view>;

  Word number_of(ptx::Function const& function) {
    auto const [found, is_new] = function_numbers_.try_emplace(&function, reached_.size());
    if (is_new) reached_.push_back({&function, line_});
    return found->second;
  }

  void add_function(Reached reached) {
    function_ = reached.function;
    made_ = {.first = static_cast<int>(kernel_.instructions.size())};
    registers_.clear();
    lay_out_frame();
    if (made_.first + function_->statements.size() >= most_instructions)
      fail(ErrorCode::invalid_argument, "the kernel has more than {} instructions", most_instructions);
    line_ = reached.caller;
    for (ptx::Statement const& statement : function_->statements) {
      scope_ = statement.scope;
      line_ = own_line(statement.location).value_or(line_);
      Instruction& added = kernel_.instructions.emplace_back(decode(statement, *this, linking_.warp_size));
      added.next.to = static_cast<int>(kernel_.instructions.size());
      added.ptx_line = statement.line;
      added.line = line_;
    }
    auto const end = static_cast<int>(kernel_.instructions.size());
    std::set<int> starts{made_.first, end};
    for (Instruction const& one : std::span(kernel_.instructions).subspan(made_.first)) {
      if (one.action != Action::branch) continue;
      starts.insert(one.next.to);
      for (Edge const& edge : one.targets) starts.insert(edge.to);
    }
    for (auto start = starts.begin(); *start != end; ++start)
      match_machine(std::span(kernel_.instructions).subspan(*start, *std::next(start) - *start));
    kernel_.instructions.push_back({.action = Action::leave, .line = line_});
    made_.end = static_cast<int>(kernel_.instructions.size());
    rank_edges(kernel_.instructions, made_);
    kernel_.functions.push_back(made_);
  }

  /// The assembler merges accesses, also across the rounds of a loop that it unrolls. How many copies it has
  /// made of a basic block shows in the bytes that they move.
  void match_machine(std::span<Instruction> run) const {
    std::vector<std::pair<Instruction*, int>> counts;
    double own_bytes = 0;
    double machine_bytes = 0;
    for (Instruction& access : run) {
      if (access.space == Space::parameter || access.space == Space::constant) continue;
      access.machine_bytes = access.bytes;
      auto const found = linking_.machine_accesses.find(access.ptx_line);
      auto const made = found == linking_.machine_accesses.end() ? MachineAccesses{} : found->second;
      access.counts_lanes = made.counts_lanes;
      bool const is_plain = access.action == Action::load || access.action == Action::store;
      if (!is_plain || linking_.machine_accesses.empty() || access.bytes > 16) continue;
      access.machine_bytes = made.widest;
      own_bytes += access.bytes;
      machine_bytes += made.bytes;
      if (made.widest > access.bytes) counts.emplace_back(&access, made.count);
    }
    for (auto const& [access, count] : counts)
      access->machine_share = count / std::max<double>(std::round(machine_bytes / own_bytes), count);
  }

  /// The innermost that is in one of the module's files.
  std::optional<Line> own_line(int location) {
    for (; location >= 0; location = module_.locations[location].inlined_at) {
      auto const [file, line, outer] = module_.locations[location];
      auto const [number, is_new] = file_numbers_.try_emplace(file, -1);
      if (is_new && module_.files.contains(file)) {
        number->second = static_cast<int>(kernel_.files.size());
        kernel_.files.push_back(module_.files.at(file));
      }
      if (number->second >= 0) return Line{number->second, line};
    }
    return std::nullopt;
  }

  /// Local arrays come last, so that an index past the end of one leaves the frame.
  void lay_out_frame() {
    locals_.clear();
    frame_parts_.clear();
    auto const add = [&](ptx::Variable const& variable) {
      std::int64_t const offset = math::round_up<std::int64_t>(made_.frame_bytes, variable.alignment);
      if (offset + variable.bytes > most_frame_bytes)
        fail(ErrorCode::invalid_argument, "{} needs over 512 KiB of local memory for each thread",
             function_->name);
      made_.frame_bytes = static_cast<int>(offset + variable.bytes);
      return frame_parts_[&variable] = {static_cast<int>(offset), static_cast<int>(variable.bytes)};
    };
    for (auto const* const list : {&function_->results, &function_->parameters, &function_->variables}) {
      for (ptx::Variable const& variable : *list) {
        locals_[{variable.scope, variable.name}] = &variable;
        if (list == &function_->results) made_.results.push_back(add(variable));
        if (list == &function_->parameters && !function_->is_kernel)
          made_.parameters.push_back(add(variable));
        if (list == &function_->variables && variable.space == Space::parameter) add(variable);
      }
    }
    for (ptx::Variable const& variable : function_->variables) {
      if (variable.space == Space::local) add(variable);
      if (variable.space == Space::shared) address_of(variable);  // In the order of their declarations.
    }
  }

  Word address_of(ptx::Variable const& variable) {
    if (auto const found = addresses_.find(&variable); found != addresses_.end()) return found->second;
    Word const address = addresses_[&variable] = linking_.place(variable);
    if (!variable.initial.empty()) uninitialised_.push_back(&variable);
    return address;
  }

  void initialise(ptx::Variable const& variable) {
    Format const type = format_named(variable.type).value_or(Format{Format::Kind::bits, 8});
    for (std::int64_t offset = 0; ptx::Operand const& item : variable.initial) {
      if (item.kind == ptx::Operand::Kind::list || offset + type.bytes() > variable.bytes)
        fail(ErrorCode::invalid_argument, "the initial value of {} does not fit it", variable.name);
      Word const bits = item.name.empty() ? converted(item, type) : module_address(item.name) + item.bits;
      linking_.initialise(addresses_.at(&variable) + offset, bits, type.bytes());
      offset += type.bytes();
    }
  }

  Word module_address(std::string_view name) {
    if (globals_.contains(name)) return address_of(*globals_.at(name));
    if (written_.contains(name)) return number_of(*written_.at(name));
    fail(ErrorCode::invalid_argument, "{} is not known", name);
  }

  /// The declaration that the name means in this scope, if it is the function's.
  [[nodiscard]] ptx::Variable const* local(std::string_view name) const {
    std::string_view const family = name.substr(0, name.find_last_not_of("0123456789") + 1);
    for (int scope = scope_; scope >= 0; scope = function_->outer_scopes[scope]) {
      if (auto const found = locals_.find({scope, name}); found != locals_.end()) return found->second;
      if (auto const found = locals_.find({scope, family});
          found != locals_.end() && found->second->is_family)
        return found->second;
    }
    return nullptr;
  }

  Slot number(Word bits) {
    auto const [found, is_new] = numbers_.try_emplace(bits, first_number_row + kernel_.numbers.size());
    if (is_new) kernel_.numbers.push_back(bits);
    return {Slot::Bank::uniform, bits == 0 ? zero_row : found->second};
  }

  std::pair<Slot, Word> value(ptx::Operand const& operand, Format type) override {
    if (operand.kind == ptx::Operand::Kind::list) fail(ErrorCode::invalid_argument, "a list is out of place");
    if (operand.name.empty()) return {number(converted(operand, type)), 0};
    ptx::Variable const* const variable = local(operand.name);
    if (variable == nullptr) {
      if (operand.name == "WARP_SZ") return {number(linking_.warp_size), 0};
      if (operand.name.starts_with("%envreg"))
        fail(ErrorCode::invalid_argument, "for a cooperative launch, as in grid.sync()");
      std::optional<Slot> const special = special_register(operand.name);
      return {special ? *special : number(module_address(operand.name) + operand.bits), 0};
    }
    if (variable->space == Space::registers) return {result(operand), operand.bits};
    if (!frame_parts_.contains(variable)) return {number(address_of(*variable) + operand.bits), 0};
    return {{Slot::Bank::frame, frame_address_row}, frame_parts_.at(variable).offset + operand.bits};
  }

  Slot result(ptx::Operand const& operand) override {
    if (operand.name == "_") return {Slot::Bank::frame, discarded_row};
    ptx::Variable const* const variable = local(operand.name);
    if (variable == nullptr || variable->space != Space::registers)
      fail(ErrorCode::invalid_argument, "'{}' is not a register", operand.name);
    auto const [found, is_new] = registers_.try_emplace({variable->scope, operand.name}, made_.registers);
    made_.registers += is_new ? 1 : 0;
    return {Slot::Bank::frame, found->second};
  }

  [[nodiscard]] ptx::Label const& label(std::string_view name) const {
    for (int scope = scope_; scope >= 0; scope = function_->outer_scopes[scope]) {
      if (auto const found = function_->labels.find({scope, name}); found != function_->labels.end())
        return found->second;
    }
    fail(ErrorCode::invalid_argument, "there is no label {}", name);
  }

  std::vector<Edge> targets(ptx::Operand const& given) override {
    std::vector<ptx::Operand> const& table = label(given.name).targets;
    std::vector<Edge> edges;
    for (ptx::Operand const& item : table.empty() ? std::span(&given, 1) : table)
      edges.push_back({made_.first + static_cast<int>(label(item.name).statement)});
    return edges;
  }

  FramePart frame_part(ptx::Operand const& given) override {
    auto const found = frame_parts_.find(local(given.name));
    if (found == frame_parts_.end()) fail(ErrorCode::invalid_argument, "'{}' is not a parameter", given.name);
    return found->second;
  }

  bool is_external(ptx::Operand const& given) override {
    return written_.contains(given.name) && !written_.at(given.name)->has_body;
  }

  ptx::Module const& module_;
  Linking const& linking_;
  Kernel kernel_;
  std::map<std::string_view, ptx::Variable const*> globals_;
  std::map<std::string_view, ptx::Function const*> written_;
  std::map<ptx::Variable const*, Word> addresses_;
  std::deque<ptx::Variable const*> uninitialised_;
  std::vector<Reached> reached_;
  std::map<ptx::Function const*, Word> function_numbers_;
  std::map<Word, int> numbers_;
  std::map<int, int> file_numbers_;

  // Of the function and the statement at hand.
  ptx::Function const* function_ = nullptr;
  Function made_;
  std::map<Scoped, ptx::Variable const*> locals_;
  std::map<Scoped, int> registers_;
  std::map<ptx::Variable const*, FramePart> frame_parts_;
  int scope_ = 0;
  Line line_;
};

}  // namespace

Kernel link(ptx::Module const& module, ptx::Function const& entry, Linking const& linking) {
  return Linker(module, linking).kernel(entry);
}

}  // namespace transom::check

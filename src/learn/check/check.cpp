#include "learn/check/check.hpp"

#include <random>
#include <regex>
#include <sstream>

#include "math/arithmetic.hpp"
#include "os/fail.hpp"
#include "os/float_mode.hpp"

namespace transom::check {
namespace {

/// Under a second, in the units of `Record::work`.
constexpr std::int64_t sample_work = 10'000'000;

/// The corners, and the first block's neighbours, which it is most likely to race with.
std::vector<std::int64_t> landmarks_of(hardware::Dim3 const& grid) {
  std::vector<std::int64_t> blocks{grid.x * grid.y * grid.z - 1};
  for (std::int64_t const z : {std::int64_t{0}, grid.z - 1}) {
    for (std::int64_t const y : {std::int64_t{0}, grid.y - 1}) {
      for (std::int64_t const x : {std::int64_t{0}, grid.x - 1})
        blocks.push_back((z * grid.y + y) * grid.x + x);
    }
  }
  for (std::int64_t const step : {std::int64_t{1}, grid.x, grid.x * grid.y})
    blocks.push_back(step % (grid.x * grid.y * grid.z));
  return blocks;
}

/// What has been counted since `before` stands for `factor` times as much.
void extrapolate(Counts& counts, Counts before, double factor) {
  auto const scale = [factor](double& total, double certain) {
    total = certain + (total - certain) * factor;
  };
  for (auto& [site, cost] : counts.accesses) {
    for (auto const field : {&Cost::requests, &Cost::units, &Cost::fewest, &Cost::repeats})
      scale(cost.*field, before.accesses[site].*field);
  }
  for (auto& [at, count] : counts.branches) {
    for (auto const field : {&Branching::executed, &Branching::divergent})
      scale(count.*field, before.branches[at].*field);
  }
}

std::vector<LineAccess> accesses_by_line(Kernel const& kernel, Record const& record) {
  std::map<std::tuple<Line, AccessKind, Space>, std::pair<Cost, Examples const*>> sums;
  std::set<Line> printing;  // What `printf` is given goes through local memory.
  for (Instruction const& instruction : kernel.instructions) {
    if (instruction.action == Action::print) printing.insert(instruction.line);
  }
  for (auto const& [site, cost] : record.counts.accesses) {
    Instruction const& instruction = kernel.instructions[site.first];
    if (site.second == Space::local && printing.contains(instruction.line)) continue;
    Examples const& examples = record.examples.at(site);
    AccessKind const kind = instruction.action == Action::atomic ? AccessKind::atomic
                            : examples.worst.is_store            ? AccessKind::store
                                                                 : AccessKind::load;
    auto& [sum, worst] = sums[{instruction.line, kind, site.second}];
    sum = {sum.requests + cost.requests, sum.units + cost.units, sum.fewest + cost.fewest,
           sum.repeats + cost.repeats};
    if (worst == nullptr || examples.most_excess > worst->most_excess) worst = &examples;
  }
  std::vector<LineAccess> accesses;
  for (auto const& [key, sum] : sums) {
    auto const& [line, kind, space] = key;
    accesses.push_back({line, space, kind, sum.first, sum.second->worst, sum.second->object->name});
  }
  return accesses;
}

void add_faults(Kernel const& kernel, Record const& record, Findings& findings) {
  auto const is_peek = [&](int load, int other) {
    return record.peeks.contains(load) && kernel.instructions[load].action == Action::load &&
           kernel.instructions[other].action == Action::atomic;
  };
  // A race explains a value that was not there yet.
  std::set<Line> explained;
  std::set<std::tuple<Fault, Line, std::optional<Line>>> seen;
  for (auto const& [key, witness] : record.faults) {
    auto [fault, own, other] = key;
    if (fault == Fault::race && (is_peek(own, other) || is_peek(other, own))) continue;
    LineFault found{fault, kernel.instructions[own].line, std::nullopt, witness};
    if (other >= 0) found.other = kernel.instructions[other].line;
    if (fault == Fault::race) explained.insert({found.line, *found.other});
    if (fault == Fault::barrier) explained.insert(found.line);
    if ((fault == Fault::uninitialized || fault == Fault::early_exit) && explained.contains(found.line))
      continue;
    // The PTX of a branch around all the rest of a kernel is that of a return.
    if (fault == Fault::early_exit && !is_in_source(findings, R"(\breturn\s*;)")) {
      found.fault = fault = Fault::barrier;
      found.witness.what = "never reaches this barrier, which is in a branch or a loop that it skips";
    }
    bool const is_pair = fault == Fault::race || fault == Fault::barrier;
    if (is_pair && found.other && seen.contains({fault, *found.other, found.line})) continue;
    if (seen.emplace(fault, found.line, is_pair ? found.other : std::nullopt).second)
      (fault >= Fault::early_exit ? findings.remarks : findings.errors).push_back(found);
  }
  std::ranges::stable_sort(findings.errors, {}, &LineFault::line);
}

}  // namespace

bool is_in_source(Findings const& findings, std::string const& pattern, int more) {
  std::regex const wanted(pattern);
  for (int file = 0; file < std::ssize(findings.files); ++file) {
    if (std::error_code absent; !std::filesystem::is_regular_file(findings.files[file], absent)) return true;
    auto const first = findings.lines.lower_bound({file, 1});
    auto const end = findings.lines.lower_bound({file + 1, 0});
    if (first == end) continue;
    std::istringstream text(read_source(findings.files[file]));
    std::string line;
    for (int number = 1; number <= std::prev(end)->number && std::getline(text, line); ++number) {
      if (number >= first->number - more &&
          std::regex_search(line.substr(0, std::min<std::size_t>(line.find("//"), 1000)), wanted))
        return true;
    }
  }
  return false;
}

Check::Check(Compiled const& compiled, Arguments const& arguments, Launch launch, std::int64_t memory_budget)
    : compiled_(compiled), launch_(std::move(launch)), memory_(memory_budget) {
  check_launch();
  for (Array const& array : arguments.arrays)
    arrays_.push_back(&memory_.add({array.name, Space::global, array.bytes, array.fill}));
  auto const initialise = [&](Word address, Word bits, int bytes) {
    Object& object = *memory_.near(address);
    bool const is_set = std::ranges::any_of(arguments.variables, [&](auto const& variable) {
      return arguments.arrays[variable.second].name == object.name;
    });
    for (int at = 0; at < bytes && !is_set; ++at)
      memory_.page(object, address + at)
          .write(static_cast<int>((address + at) % Page::bytes), 1, bits >> 8 * at);
  };
  kernel_ = link(compiled.module, *compiled.entry,
                 {[&](ptx::Variable const& variable) { return place(variable, arguments); }, initialise,
                  compiled.machine_accesses, launch_.gpu.warp_size});
  if (shared_bytes() > launch_.gpu.max_shared_bytes_per_block) {
    fail(ErrorCode::invalid_argument, "a block needs {} bytes of shared memory, and {} has {}",
         shared_bytes(), launch_.gpu.name, launch_.gpu.max_shared_bytes_per_block);
  }
}

void Check::check_launch() const {
  hardware::Architecture const& gpu = launch_.gpu;
  static_cast<void>(hardware::global_cost(gpu, {}));  // It refuses a GPU that is not modelled.
  for (auto const& [what, sizes, most] :
       {std::tuple("grid", launch_.grid, gpu.max_grid), std::tuple("block", launch_.block, gpu.max_block)}) {
    if (sizes.x > most.x || sizes.y > most.y || sizes.z > most.z)
      fail(ErrorCode::invalid_argument, "a {} on {} is at most {} x {} x {}", what, gpu.name, most.x, most.y,
           most.z);
  }
  std::int64_t const bound = compiled_.entry->most_threads;
  std::int64_t const threads = launch_.block.x * launch_.block.y * launch_.block.z;
  if (threads > gpu.max_threads_per_block)
    fail(ErrorCode::invalid_argument, "a block has at most {} threads, not {}", gpu.max_threads_per_block,
         threads);
  if (bound != 0 && threads > bound)
    fail(ErrorCode::invalid_argument, "the kernel's __launch_bounds__ allow {} threads, not {}", bound,
         threads);
  if (!hardware::occupancy(gpu, {launch_.threads(), compiled_.registers.value_or(0), 0}).launchable) {
    fail(ErrorCode::invalid_argument, "{} threads with {} registers each are too many for a block on {}",
         threads, compiled_.registers.value_or(0), gpu.name);
  }
  if (launch_.shared_bytes > gpu.max_shared_bytes_per_block) {
    fail(ErrorCode::invalid_argument, "a block on {} has at most {} bytes of shared memory, not {}", gpu.name,
         gpu.max_shared_bytes_per_block, launch_.shared_bytes);
  }
}

std::int64_t Check::shared_bytes() const {
  return (compiled_.shared_bytes ? *compiled_.shared_bytes : static_shared_bytes_) + launch_.shared_bytes;
}

Word Check::place(ptx::Variable const& variable, Arguments const& arguments) {
  Object object{source_name(variable.name), variable.space, variable.bytes};
  if (variable.space == Space::shared && variable.is_extern) {
    object.bytes = launch_.shared_bytes;
    if (object.bytes == 0) object.name += " (whose size is that of --shared)";
    if (dynamic_shared_ == nullptr) dynamic_shared_ = &memory_.add(std::move(object));
    return dynamic_shared_->base;
  }
  if (variable.space == Space::shared) {
    std::int64_t const offset = math::round_up(static_shared_bytes_, variable.alignment);
    static_shared_bytes_ = offset + variable.bytes;
    return memory_.add(std::move(object), offset).base;
  }
  if (variable.space == Space::local || variable.space == Space::registers)
    fail(ErrorCode::invalid_argument, "{} is declared outside a function", variable.name);

  std::string start;
  std::vector<ptx::Variable> const& parameters = compiled_.entry->parameters;
  for (std::size_t at = 0; at < parameters.size(); ++at) {
    if (&parameters[at] != &variable) continue;
    std::vector<Word> addresses(arrays_.size());
    std::ranges::transform(arrays_, addresses.begin(), &Object::base);
    start = bound(arguments.parameters.at(at), addresses);
    object.name = fmt::format("parameter {}", at);
  }
  if (auto const set = arguments.variables.find(variable.name); set != arguments.variables.end()) {
    start.resize(arrays_[set->second]->bytes);
    Memory::read(*arrays_[set->second], 0, std::as_writable_bytes(std::span(start)));
  }
  object.fill = filled_with(std::move(start));
  return memory_.add(std::move(object)).base;
}

// In order for as long as all of them may fit. Then the landmarks, and random ones that stand for the rest.
void Check::run_blocks(bool every_block, std::function<void(double)> const& progress, Findings& findings) {
  std::int64_t const all = findings.blocks;
  std::int64_t& done = findings.blocks_run;
  auto const finished = [&] { return done - findings.blocks_cut_short; };
  Block block(kernel_, launch_, memory_, record_);
  Counts partial;
  auto const run = [&](std::int64_t number) {
    ++done;
    if (every_block) return void(block.run(number));
    Counts earlier = record_.counts;
    record_.work += std::ssize(earlier.accesses) + std::ssize(earlier.branches);
    if (block.run(number, std::max(sample_work - record_.work, sample_work / 16))) return;
    ++findings.blocks_cut_short;
    partial = std::exchange(record_.counts, std::move(earlier));
  };
  auto const may_fit = [&] { return __int128{record_.work} * all <= __int128{sample_work} * done; };
  while (done < all && !record_.stopped && (every_block || may_fit())) {
    run(done);
    if (progress) progress(static_cast<double>(done) / static_cast<double>(all));
  }

  std::int64_t const in_order = done;
  std::set<std::int64_t> sampled;
  auto const sample = [&](std::int64_t number) {
    if (number >= in_order && !record_.stopped && sampled.insert(number).second) run(number);
  };
  for (int at = 0; std::int64_t const number : landmarks_of(launch_.grid)) {
    if (at++ <= 8 || record_.work < sample_work) sample(number);
  }
  std::int64_t const certain = finished();
  Counts const before = record_.counts;
  // NOLINTNEXTLINE(cert-msc*): a report is the same each time.
  for (std::mt19937_64 random; done < all && !record_.stopped && record_.work < sample_work;)
    sample(in_order + static_cast<std::int64_t>(random() % (all - in_order)));

  if (finished() == 0) {
    record_.counts = std::move(partial);
  } else if (!record_.stopped && finished() < all) {
    std::int64_t const known = finished() > certain ? certain : 0;
    extrapolate(record_.counts, known != 0 ? before : Counts{},
                static_cast<double>(all - known) / static_cast<double>(finished() - known));
  }
}

Findings Check::run(bool every_block, std::function<void(double)> const& progress) {
  os::IeeeMode const ieee;
  Findings findings;
  try {
    findings.blocks = launch_.grid.x * launch_.grid.y * launch_.grid.z;
    run_blocks(every_block, progress, findings);
  } catch (Unsupported const& unsupported) {
    Instruction const& instruction = kernel_.instructions[unsupported.instruction];
    fail(ErrorCode::invalid_argument, "in {}, line {}: the instruction {} is not supported",
         kernel_.files.at(instruction.line.file), instruction.line.number, instruction.text);
  }
  findings.files = kernel_.files;
  for (Instruction const& instruction : kernel_.instructions) findings.lines.insert(instruction.line);
  findings.accesses = accesses_by_line(kernel_, record_);
  for (auto const& [at, count] : record_.counts.branches) {
    Branching& sum = findings.branches[kernel_.instructions[at].line];
    sum = {sum.executed + count.executed, sum.divergent + count.divergent};
  }
  add_faults(kernel_, record_, findings);
  if (record_.stopped)
    findings.stopped.emplace(kernel_.instructions[record_.stopped->first].line, record_.stopped->second);
  findings.printed = record_.printed;
  findings.shared_bytes = shared_bytes();
  findings.occupancy =
      hardware::occupancy(launch_.gpu, {launch_.threads(), compiled_.registers.value_or(0), shared_bytes()});
  for (Object const* const array : arrays_) {
    bool const is_whole = findings.blocks_run - findings.blocks_cut_short == findings.blocks;
    std::int64_t const missing = is_whole && !array->fill ? array->bytes - Memory::defined_bytes(*array) : 0;
    if (missing != 0)
      findings.unwritten.emplace_back(array->name,
                                      static_cast<double>(missing) / static_cast<double>(array->bytes));
  }
  findings.advice = advise(findings, kernel_, record_, launch_, compiled_);
  return findings;
}

}  // namespace transom::check

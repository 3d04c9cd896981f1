#include "exec/compiled_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "cpu/copy/copy.hpp"
#include "cpu/inplace/squares.hpp"
#include "cpu/map/map.hpp"
#include "cpu/matmul/matmul.hpp"
#include "cpu/reduce/reduce.hpp"
#include "cpu/reduce/search.hpp"
#include "exec/cpu_fusion.hpp"
#include "exec/streamed_matmul.hpp"
#include "gpu/overlap.hpp"
#include "os/fail.hpp"
#include "transom/threads.hpp"

namespace transom::exec {
namespace {

constexpr int workspace_phantom = max_arguments;

std::uintptr_t number_of(void const* address) { return reinterpret_cast<std::uintptr_t>(address); }

struct AddressRange {
  std::uintptr_t begin;
  std::uintptr_t end;
};

/// Empty for what has no bytes.
AddressRange range_of(Argument const& argument) {
  if (argument.scalar != nullptr) return {};
  AddressRange range{number_of(argument.data), number_of(argument.data) + argument.dtype.size()};
  for (std::size_t axis = 0; axis < argument.shape->size(); ++axis) {
    if ((*argument.shape)[axis] == 0) return {};
    std::int64_t const reach = ((*argument.shape)[axis] - 1) * (*argument.strides)[axis];
    (reach < 0 ? range.begin : range.end) += reach;
  }
  return range;
}

/// Lays a plan's temporaries out in one phantom.
class Workspace {
 public:
  Workspace(Device device, void* stream) : device_(device), stream_(stream) {}

  std::byte* take(std::size_t bytes) {
    std::size_t const offset = math::round_up<std::size_t>(used_, gpu::planned_alignment);
    used_ = offset + bytes;
    if (std::cmp_greater(used_, max_phantom_bytes))
      device::fail_to_allocate(used_, " of scratch", device_, stream_);
    peak = std::max(peak, used_);
    return phantom(workspace_phantom) + offset;
  }

  /// Steps run in order, so the next can have what this one takes for itself.
  template <class Step>
  void lend_to(Step const& step) {
    std::size_t const before = used_;
    step();
    used_ = before;
  }

  std::size_t peak = 0;

 private:
  Device device_;
  void* stream_;
  std::size_t used_ = 0;
};

class CpuCompiler final : public expr::DeviceBackend {
 public:
  CpuCompiler(Workspace& workspace, Options const& options, std::vector<cpu::Task>& tasks)
      : workspace_(workspace),
        streams_(options.device.value_or(Device::cpu()) != Device::cpu()),
        tasks_(tasks) {}

  [[nodiscard]] bool needs_aligned_elements() const override { return false; }
  [[nodiscard]] std::byte* scratch(std::size_t bytes) override { return workspace_.take(bytes); }
  [[nodiscard]] expr::InPlaceTuning in_place_tuning(std::int64_t array_bytes) const override {
    return cpu::in_place_tuning(array_bytes);
  }

  void copy(LoopNest const& nest) override {
    // A large transpose in place has thousands of copies, whose tables together would outgrow its scratch.
    constexpr std::size_t most_planned_ahead = 16;
    if (tasks_.size() < most_planned_ahead) return tasks_.push_back(cpu::plan_copy(nest));
    tasks_.emplace_back(
        [nest](Bindings const& bind, ScratchSource const& /*scratch*/) { cpu::copy(bind(nest)); });
  }

  void map(expr::Map const& step) override { tasks_.push_back(cpu::plan_map(step)); }
  void reduce(expr::Reduction const& step) override { tasks_.push_back(cpu::plan_reduction(step)); }
  void fuse(expr::Fusion const& step) override {
    std::optional<cpu::Task> task = plan_cpu_fusion(step);
    task ? tasks_.push_back(std::move(*task)) : Backend::fuse(step);
  }
  [[nodiscard]] bool holds_spans(expr::Fusion const& step) const override { return cpu_holds_spans(step); }
  [[nodiscard]] bool searches() const override { return true; }
  void search(expr::Search const& step) override { tasks_.push_back(cpu::plan_search(step)); }
  void transpose_squares(Squares const& squares) override { tasks_.push_back(cpu::plan_squares(squares)); }

  void multiply(expr::Matmul const& matmul) override {
    if (!streams_) return tasks_.push_back(cpu::plan_matmul(matmul));
    // Its panels depend on the memory that is free at the time.
    tasks_.emplace_back([matmul](Bindings const& bind, ScratchSource const& /*scratch*/) {
      stream_matmul(matmul.bound(bind), *bind.options);
    });
  }

 private:
  Workspace& workspace_;
  bool streams_;
  std::vector<cpu::Task>& tasks_;
};

class GpuCompiler final : public GpuLoader {
 public:
  GpuCompiler(Workspace& workspace, CallSite const& site, std::vector<LoadedLaunch>& launches)
      : GpuLoader(*site.queue(), site.call().options), workspace_(workspace), launches_(launches) {}

  [[nodiscard]] std::byte* scratch(std::size_t bytes) override { return workspace_.take(bytes); }

  void reduce(expr::Reduction const& step) override {
    workspace_.lend_to([&] { GpuLoader::reduce(step); });
  }
  void fuse(expr::Fusion const& step) override {
    workspace_.lend_to([&] { GpuLoader::fuse(step); });
  }
  void multiply(expr::Matmul const& matmul) override {
    workspace_.lend_to([&] { GpuLoader::multiply(matmul); });
  }

  /// Gives the calls their kernels, all at once.
  void finish() {
    std::vector<gpu::Kernel> const kernels = queue().kernels(calls_);
    for (auto next = kernels.begin(); LoadedLaunch & launch : launches_) {
      if (auto* const call = std::get_if<LoadedCall>(&launch)) call->kernel = *next++;
    }
  }

 private:
  void take(gpu::Launch const& launch, LoopNest const* nest) override {
    start_ = limits().overlaps_launches ? running_.add(launch, nest) : gpu::Start::afterwards;
    GpuLoader::take(launch, nest);
  }
  void take_loaded(LoadedLaunch launch) override {
    if (std::holds_alternative<BlasCalls>(launch)) running_ = {};
    launches_.push_back(std::move(launch));
  }
  void take_call(gpu::KernelCall call) override {
    gpu::set_start(call, start_);
    // Launches that never wait must follow one that began only when all earlier work had ended.
    auto* const before = launches_.empty() ? nullptr : std::get_if<LoadedCall>(&launches_.back());
    if (start_ == gpu::Start::at_once && last_start_ == gpu::Start::early && before != nullptr)
      before->shape.starts_early = false;
    last_start_ = start_;
    take_loaded(LoadedCall{nullptr, call.shape, std::move(call.arguments)});
    calls_.push_back(std::move(call));
  }

  std::vector<gpu::KernelCall> calls_;
  gpu::OverlappingLaunches running_;
  gpu::Start start_{};  ///< Of the launch that is being taken.
  gpu::Start last_start_{};
  Workspace& workspace_;
  std::vector<LoadedLaunch>& launches_;
};

}  // namespace

CallSite::CallSite(Operation const& operation, Call const& call) : call_(call) {
  // A matmul has moved it into its syntax by now.
  if (call.options.modulus) {
    fail(ErrorCode::invalid_argument,
         "{}: the modulus option is only for matmul and Plan::matmul; in an expression, write matmul(a, b, "
         "modulus=p)",
         operation.name());
  }
  try {
    context_ = call.device().kind() == Device::Kind::cpu
                   ? num_threads()
                   : queue_.emplace(call.device(), call.options.stream).context_id();
  } catch (Error const&) {
    operation.check(call);
    throw;
  }
  find_leaders();
}

void CallSite::find_leaders() {
  std::uintptr_t const alignment = device::ScratchBlocks::alignment_on(call_.device());
  std::array<AddressRange, max_arguments> ranges;
  for (std::size_t at = 0; at < call_.arguments.size(); ++at) {
    ranges[at] = range_of(call_.arguments[at]);
    leaders_[at] = at;
    shifts_[at] =
        (number_of(call_.arguments[at].data) & -alignment) - number_of(phantom(static_cast<int>(at)));
    for (std::size_t other = 0; other < at; ++other) {
      if (ranges[at].end <= ranges[other].begin || ranges[other].end <= ranges[at].begin) continue;
      auto const [first, second] = std::minmax({leaders_[at], leaders_[other]});
      std::replace(leaders_.begin(), leaders_.begin() + at + 1, second, first);
    }
  }
}

std::span<std::uintptr_t const> CallSite::shifts(std::byte const* workspace) const {
  shifts_[workspace_phantom] = number_of(workspace) - number_of(phantom(workspace_phantom));
  return shifts_;
}

template <class Visit>
void CallSite::for_each_word(Visit const& visit) const {
  auto const pair = [](auto high, auto low) {
    return std::uint64_t{static_cast<std::uint32_t>(high)} << 32 | static_cast<std::uint32_t>(low);
  };
  Options const& options = call_.options;
  visit(context_);
  visit(options.memory);
  visit(pair(call_.outputs, options.dtype ? options.dtype->kind() : DType::Kind{}));
  visit(options.dtype ? options.dtype->size() : ~std::size_t{0});
  visit(options.device ? pair(options.device->kind(), options.device->index()) : ~std::uint64_t{0});
  for (std::size_t at = 0; at < call_.arguments.size(); ++at) {
    Argument const& argument = call_.arguments[at];
    if (argument.scalar != nullptr) {
      visit(~argument.scalar->index());
      continue;
    }
    visit(pair(argument.shape->size(), argument.dtype.kind()));
    visit(argument.dtype.size());
    visit(pair(argument.device.kind(), argument.device.index()));
    visit(number_of(phantom_of(at)));
    for (std::size_t axis = 0; axis < argument.shape->size(); ++axis) {
      visit((*argument.shape)[axis]);
      visit((*argument.shape)[axis] == 1 ? 0 : (*argument.strides)[axis]);
    }
  }
}

std::vector<std::uint64_t> CallSite::key() const {
  std::vector<std::uint64_t> words;
  for_each_word([&](std::uint64_t word) { words.push_back(word); });
  return words;
}

std::uint64_t CallSite::hash() const {
  std::uint64_t mixed = 0;
  for_each_word([&](std::uint64_t word) { mixed = (std::rotl(mixed, 23) ^ word) * 0x9E3779B97F4A7C15U; });
  return mixed;
}

bool CallSite::has_key(std::span<std::uint64_t const> key) const {
  std::uint64_t const* next = key.data();
  std::uint64_t const* const end = next + key.size();
  std::uint64_t differences = 0;
  for_each_word([&](std::uint64_t word) { differences |= next != end ? *next++ ^ word : 1; });
  return differences == 0 && next == end;
}

void CallSite::check_pointers(Operation const& operation) const {
  if (!queue_ || std::ranges::none_of(call_.arguments.first(call_.outputs), &Argument::has_bytes)) return;
  for (std::size_t at = 0; at < call_.arguments.size(); ++at) {
    void const* const data = call_.arguments[at].data;
    if (call_.arguments[at].has_bytes() && !queue_->can_reach(data))
      queue_->check_pointer(data,
                            fmt::format("{}: {}", operation.name(), operation.name_of(at, call_)).c_str());
  }
}

CompiledPlan::CompiledPlan(Operation const& operation, CallSite const& site) : key_(site.key()) {
  Call const& call = site.call();
  std::vector<Argument> phantoms(call.arguments.begin(), call.arguments.end());
  for (std::size_t at = 0; at < phantoms.size(); ++at) {
    if (phantoms[at].scalar != nullptr) continue;
    phantoms[at].data = site.phantom_of(at);
    auto const [begin, end] = range_of(phantoms[at]);
    auto const is_inside = [&](std::uintptr_t address) {
      return phantom_at(reinterpret_cast<void const*>(address)) == static_cast<int>(site.leader_of(at));
    };
    if (begin != end && !(is_inside(begin) && is_inside(end))) {
      fail(ErrorCode::invalid_argument, "{}: {} spans more than 2^51 bytes, which no memory does",
           operation.name(), operation.name_of(at, call));
    }
  }
  Call const planned{phantoms, call.outputs, call.options};
  Workspace workspace(call.device(), call.options.stream);
  if (site.queue() == nullptr) {
    CpuCompiler compiler(workspace, call.options, tasks_);
    scalars_ = operation.lower(compiler, planned);
  } else {
    GpuCompiler compiler(workspace, site, launches_);
    scalars_ = operation.lower(compiler, planned);
    compiler.finish();
  }
  workspace_bytes_ = workspace.peak;
}

bool CompiledPlan::run(CallSite const& site) const {
  if (scalars_.empty()) {
    run_steps(site, {});
    return true;
  }
  ScalarValues values(scalars_, site.call());
  if (values) run_steps(site, values.get());
  return static_cast<bool>(values);
}

void CompiledPlan::run_steps(CallSite const& site, std::span<math::Value const> scalars) const {
  Call const& call = site.call();
  device::ScratchBlocks workspace(call.device(), call.options);
  Bindings const bind{site.shifts(workspace_bytes_ != 0 ? workspace(workspace_bytes_) : nullptr), scalars,
                      &call.options};
  for (cpu::Task const& task : tasks_) {
    device::ScratchBlocks own(Device::cpu(), call.options);
    task(bind, std::ref(own));
  }
  for (LoadedLaunch const& launch : launches_) enqueue(*site.queue(), launch, bind);
}

}  // namespace transom::exec

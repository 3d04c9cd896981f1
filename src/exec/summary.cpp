#include "exec/summary.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

#include "exec/boxes.hpp"
#include "exec/cpu_fusion.hpp"
#include "gpu/planner.hpp"
#include "gpu/runtime/queue.hpp"
#include "os/counted.hpp"

namespace transom::exec {
namespace {

class KernelLister final : public gpu::Planner {
 public:
  using Planner::Planner;
  std::byte* scratch(std::size_t /*bytes*/) override { return phantom(max_arguments); }

  std::vector<std::string> names;

 private:
  void take(gpu::Launch const& launch, LoopNest const* /*nest*/) override {
    auto const name = [&](auto const& work) -> std::string {
      if constexpr (requires { kernel_call(work, limits()); }) return kernel_call(work, limits()).name;
      return std::holds_alternative<gpu::Memcpy>(launch) ? "memcpy" : "memset";
    };
    names.push_back(std::visit(name, launch));
  }
};

/// Arrays are at the phantoms of their numbers, and temporaries follow them.
class Narrator final : public expr::Backend {
 public:
  struct Array {
    std::string name;
    std::int64_t bytes;
    std::int64_t read = 0;
  };

  Narrator(std::vector<Array> arrays, std::optional<arch::GpuLimits> gpu)
      : arrays_(std::move(arrays)), given_(arrays_.size()) {
    if (gpu) kernels_.emplace(std::move(*gpu));
  }

  [[nodiscard]] bool needs_aligned_elements() const override { return kernels_.has_value(); }

  [[nodiscard]] bool moves_vectors() const override { return kernels_.has_value(); }

  std::byte* scratch(std::size_t bytes) override {
    arrays_.push_back(
        {fmt::format("temporary {}", arrays_.size() - given_ + 1), static_cast<std::int64_t>(bytes)});
    return phantom(static_cast<int>(arrays_.size()) - 1);
  }

  void copy(LoopNest const& nest) override {
    if (kernels_) kernels_->copy(nest);
    tell("copy", nest, {nest.output()});
  }
  void copy_pieces(std::span<LoopNest const> nests) override {
    for (LoopNest const& nest : nests) {
      if (kernels_ && &nest == &nests.back()) kernels_->copy_pieces(nests);
      tell("copy", nest, {nest.output()});
    }
  }
  void map(expr::Map const& step) override {
    if (kernels_) kernels_->map(step);
    tell("elementwise", step.nest, {step.nest.output()});
  }
  void reduce(expr::Reduction const& step) override {
    if (kernels_) kernels_->reduce(step);
    tell(std::string(name_of(step.reduction)), step.nest, {step.nest.output()});
  }
  void multiply(expr::Matmul const& matmul) override {
    expr::MatmulAsSum const sum(matmul);
    tell("matmul", sum.step().nest, {sum.step().nest.output()});
  }
  [[nodiscard]] bool takes_moduli() const override { return kernels_ && kernels_->takes_moduli(); }
  [[nodiscard]] bool searches() const override { return !kernels_; }
  void search(expr::Search const& step) override {
    LoopNest nest = step.nest;
    nest.extents.push_back(step.length);
    nest.operands[0].strides.push_back(0);
    nest.operands[1].strides.push_back(step.stride);
    tell(fmt::format("arg{}", name_of(step.reduction)), nest, {nest.output()});
  }
  void write_indices(View const& out) override {
    if (kernels_) kernels_->write_indices(out);
    LoopNest const nest = make_loop_nest(out, {});
    tell("numbering", nest, {nest.output()});
  }
  void fuse(expr::Fusion const& step) override {
    if (kernels_) kernels_->fuse(step);
    std::vector<std::string_view> kinds;
    std::vector<LoopNest::Operand> targets;
    kinds.reserve(step.inner.size() + step.results.size());
    for (expr::Fusion::Result const& total : step.inner) kinds.push_back(name_of(total.reduction.value()));
    for (expr::Fusion::Result const& result : step.results) {
      kinds.push_back(result.reduction ? name_of(*result.reduction) : "elementwise");
      targets.push_back(result.target);
    }
    tell(fmt::format("fused {}", fmt::join(kinds, " + ")), step.nest, targets);
  }

  [[nodiscard]] bool holds_spans(expr::Fusion const& step) const override {
    return kernels_ ? kernels_->holds_spans(step) : cpu_holds_spans(step);
  }

  [[nodiscard]] std::string summary(std::size_t inputs) const {
    std::string text =
        fmt::format("{}, {} moved\n{}", counted(steps_, "step"), counted(moved_, "byte"), lines_);
    for (Array const& array : std::span(arrays_).first(inputs)) {
      if (array.bytes != 0)
        text += fmt::format("{} is read {:.2f} times\n", array.name,
                            static_cast<double>(array.read) / static_cast<double>(array.bytes));
    }
    if (arrays_.size() > given_) {
      text += fmt::format(
          "A step ends at a matmul, at a seventh array, and at a reduction that is used beyond its own terms "
          "or {}. "
          "What comes after it starts again from the inputs and the temporaries.\n",
          kernels_ ? "has too many of them to hold on the chip" : "does not gain from boxes in the cache");
    }
    return text;
  }

 private:
  /// Views of one array in one step share their reading, as far as they overlap.
  std::string list(LoopNest const& nest, std::span<LoopNest::Operand const> operands, bool is_read) {
    std::map<int, std::int64_t> touched;
    for (LoopNest::Operand const& operand : operands)
      touched[phantom_at(operand.data)] += distinct_bytes(nest.extents, operand);
    std::vector<std::string> parts;
    for (auto const& [number, all] : touched) {
      std::int64_t const bytes = std::min(all, arrays_[number].bytes);
      moved_ += bytes;
      arrays_[number].read += is_read ? bytes : 0;
      parts.push_back(fmt::format("{} ({})", arrays_[number].name, counted(bytes, "byte")));
    }
    return parts.empty() ? "nothing" : fmt::format("{}", fmt::join(parts, ", "));
  }

  void tell(std::string const& what, LoopNest const& nest, std::vector<LoopNest::Operand> const& targets) {
    lines_ += fmt::format("{}. {}: reads {}", ++steps_, what,
                          list(nest, std::span(nest.operands).subspan(1), true));
    lines_ += "; writes " + list(nest, targets, false);
    if (kernels_ && !kernels_->names.empty())
      lines_ += fmt::format("; by {}", fmt::join(std::exchange(kernels_->names, {}), ", "));
    lines_ += '\n';
  }

  std::vector<Array> arrays_;
  std::size_t given_;
  std::optional<KernelLister> kernels_;
  std::string lines_;
  std::int64_t steps_ = 0;
  std::int64_t moved_ = 0;
};

}  // namespace

std::string summarize(Evaluation const& evaluation, Operands operands, Options const& options) {
  std::vector<Narrator::Array> arrays;
  std::vector<Operand> phantoms;
  Device device;
  auto const add = [&](std::string const& name, Dims const& shape, DType dtype) {
    arrays.push_back({name, expr::size_of(shape) * static_cast<std::int64_t>(dtype.size())});
    return phantom(static_cast<int>(arrays.size()) - 1);
  };
  for (Operand const& operand : operands) {
    phantoms.push_back(operand);
    ConstView const* const view = operand.view();
    if (view == nullptr) continue;
    device = view->device();
    std::byte const* const data = add(operand.name(), view->shape(), view->dtype()) +
                                  reinterpret_cast<std::uintptr_t>(view->data()) % gpu::planned_alignment;
    phantoms.back() = {operand.name(), ConstView(data, view->dtype(), view->shape(), view->byte_strides())};
  }
  std::size_t const inputs = arrays.size();
  expr::Graph const graph = evaluation.graph(phantoms, options.dtype);
  std::vector<View> outputs;
  outputs.reserve(graph.outputs.size());
  for (int const output : graph.outputs) {
    expr::GraphNode const& node = graph.nodes[output];
    outputs.emplace_back(add(fmt::format("result {}", outputs.size() + 1), node.shape, node.dtype),
                         node.dtype, node.shape);
  }
  Narrator narrator(std::move(arrays), device == Device::cpu()
                                           ? std::nullopt
                                           : std::optional(gpu::Queue(device, options.stream).limits()));
  evaluation.run_on(narrator, outputs, phantoms, options);
  return narrator.summary(inputs);
}

}  // namespace transom::exec

// What bridge.py loads: `evaluate` on any back end, and `verify`, in the C ABI's structs.
#include <span>
#include <string>
#include <vector>

#include "capi/adapters.hpp"
#include "exec/device/choice.hpp"
#include "exec/device/memory.hpp"
#include "exec/device/stream.hpp"
#include "exec/evaluate.hpp"
#include "learn/emulator/backend.hpp"
#include "reference/backend.hpp"
#include "reference/verify.hpp"

using namespace transom;
using namespace transom::capi;

/// Host memory that holds some of a call's arrays.
struct Region {
  std::byte* data;
  std::size_t bytes;
};

struct Call {
  char const* text;
  std::size_t operand_count;
  transom_operand const* operands;
  transom_dtype const* dtype;

  [[nodiscard]] Options options() const {
    return {.dtype = dtype ? std::optional(from_c(*dtype)) : std::nullopt};
  }
};

namespace {

/// Copies of the regions on a device, in which arrays overlap and are aligned as they were.
class MirroredRegions {
 public:
  MirroredRegions(std::span<Region const> regions, Device device) : regions_(regions), device_(device) {
    for (Region const& region : regions) {
      std::size_t const skew = reinterpret_cast<std::uintptr_t>(region.data) % 64;
      copies_.push_back(buffers_.emplace_back(skew + region.bytes, device).data() + skew);
      device::upload(copies_.back(), region.data, region.bytes, device);
    }
  }

  [[nodiscard]] View of(ConstView const& view) const {
    std::byte* data = nullptr;
    for (std::size_t index = 0; index < regions_.size(); ++index) {
      std::size_t const offset = static_cast<std::byte const*>(view.data()) - regions_[index].data;
      if (offset < regions_[index].bytes) data = copies_[index] + offset;
    }
    return {data, view.dtype(), view.shape(), view.byte_strides(), device_};
  }

  void bring_back() const {
    for (std::size_t index = 0; index < regions_.size(); ++index) {
      device::download(regions_[index].data, copies_[index], regions_[index].bytes, device_);
    }
  }

 private:
  std::span<Region const> regions_;
  Device device_;
  std::vector<device::Buffer> buffers_;
  std::vector<std::byte*> copies_;
};

}  // namespace

extern "C" {

TRANSOM_API transom_status bridge_find_gpu() {
  return status_of([] { device::choose("gpu"); });
}

TRANSOM_API transom_status bridge_result(Call const* call, transom_view* result) {
  return status_of([&] {
    auto const [shape, dtype] =
        Expression(call->text).result(to_operands(call->operand_count, call->operands), call->options());
    *result = to_c(ConstView(result, dtype, shape));
  });
}

/// The CPU takes the same way as a GPU, so that it is tested on every machine.
TRANSOM_API transom_status bridge_evaluate(Call const* call, transom_view const* out, char const* back_end,
                                           unsigned seed, std::size_t region_count, Region const* regions) {
  return status_of([&] {
    Expression const expression(call->text);
    std::vector<Operand> operands = to_operands(call->operand_count, call->operands);
    auto const run_on = [&](expr::Backend&& backend) {
      exec::evaluate_with(backend, from_c(*out), expression, operands, call->options());
    };
    if (std::string_view(back_end) == "reference") return run_on(reference::Backend());
    if (std::string_view(back_end) == "emulator") return run_on(emulator::Backend(seed));

    static Device const gpu = device::find_gpu().value_or(device::first_gpu());
    MirroredRegions const mirror({regions, region_count},
                                 std::string_view(back_end) == "gpu" ? gpu : Device());
    for (Operand& operand : operands) {
      if (operand.view() != nullptr) operand = {operand.name(), mirror.of(*operand.view())};
    }
    evaluate(mirror.of(from_c(*out)), expression, operands, call->options());
    mirror.bring_back();
  });
}

/// Fails with the verdict's example if an element is wrong.
TRANSOM_API transom_status bridge_verify(Call const* call, transom_view const* result,
                                         std::int64_t* undecided) {
  return status_of([&] {
    reference::Verdict const verdict =
        reference::verify(from_c(*result), Expression(call->text),
                          to_operands(call->operand_count, call->operands), call->options());
    *undecided = verdict.undecided;
    if (verdict.wrong > 0)
      throw std::runtime_error(fmt::format("{} wrong: {}", verdict.wrong, verdict.example));
  });
}

}  // extern "C"

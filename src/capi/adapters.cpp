#include "capi/adapters.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>

namespace transom::capi {
namespace {

template <class Enum>
constexpr bool agrees(int c_value, Enum value) {
  return c_value == static_cast<int>(value);
}

static_assert(TRANSOM_MAX_RANK == max_rank);
static_assert(agrees(TRANSOM_INVALID_ARGUMENT, ErrorCode::invalid_argument) &&
              agrees(TRANSOM_DEVICE_UNAVAILABLE, ErrorCode::device_unavailable) &&
              agrees(TRANSOM_OUT_OF_MEMORY, ErrorCode::out_of_memory) &&
              agrees(TRANSOM_DEVICE_FAILURE, ErrorCode::device_failure) &&
              agrees(TRANSOM_IO_FAILURE, ErrorCode::io_failure));
static_assert(agrees(TRANSOM_KIND_OPAQUE, DType::Kind::opaque) &&
              agrees(TRANSOM_KIND_BOOLEAN, DType::Kind::boolean) &&
              agrees(TRANSOM_KIND_SIGNED_INTEGER, DType::Kind::signed_integer) &&
              agrees(TRANSOM_KIND_UNSIGNED_INTEGER, DType::Kind::unsigned_integer) &&
              agrees(TRANSOM_KIND_REAL, DType::Kind::real) &&
              agrees(TRANSOM_KIND_BFLOAT, DType::Kind::bfloat) &&
              agrees(TRANSOM_KIND_COMPLEX, DType::Kind::complex) &&
              agrees(TRANSOM_KIND_FLOAT8_E4M3FN, DType::Kind::float8_e4m3fn) &&
              agrees(TRANSOM_KIND_FLOAT8_E5M2, DType::Kind::float8_e5m2) &&
              agrees(TRANSOM_KIND_FLOAT8_E4M3FNUZ, DType::Kind::float8_e4m3fnuz) &&
              agrees(TRANSOM_KIND_FLOAT8_E5M2FNUZ, DType::Kind::float8_e5m2fnuz) &&
              agrees(TRANSOM_KIND_FLOAT8_E8M0FNU, DType::Kind::float8_e8m0fnu) &&
              agrees(TRANSOM_KIND_FLOAT4_E2M1FN, DType::Kind::float4_e2m1fn));
static_assert(agrees(TRANSOM_DEVICE_CPU, Device::Kind::cpu) &&
              agrees(TRANSOM_DEVICE_CUDA, Device::Kind::cuda) &&
              agrees(TRANSOM_DEVICE_HIP, Device::Kind::hip));

/// Of fixed size, so that reporting a lack of memory needs none.
thread_local std::array<char, 4096> last_error{};

transom_options known_options(transom_options const* options, char const* operation) {
  transom_options const known = checked_fields(options, operation, "TRANSOM_OPTIONS_INIT");
  transom_allocator const* const allocator = known.allocator;
  if (allocator != nullptr && (allocator->allocate == nullptr || allocator->deallocate == nullptr)) {
    fail(ErrorCode::invalid_argument, "{}: the allocator needs both allocate and deallocate", operation);
  }
  return known;
}

Operand to_operand(transom_operand const& operand) {
  auto const& [name, kind, value] = operand;
  switch (kind) {
    case TRANSOM_OPERAND_VIEW:
      if (value.view == nullptr)
        fail(ErrorCode::invalid_argument, "evaluate: the view of '{}' is null", name);
      return {name, from_c(*value.view)};
    case TRANSOM_OPERAND_BOOLEAN:
      return {name, value.integer != 0};
    case TRANSOM_OPERAND_INTEGER:
      return {name, value.integer};
    case TRANSOM_OPERAND_UNSIGNED_INTEGER:
      return {name, value.unsigned_integer};
    case TRANSOM_OPERAND_REAL:
      return {name, value.real};
    case TRANSOM_OPERAND_COMPLEX:
      return {name, std::complex(value.parts[0], value.parts[1])};
    default:
      fail(ErrorCode::invalid_argument, "evaluate: '{}' is of kind {}, which is no TRANSOM_OPERAND_ constant",
           name, kind);
  }
}

}  // namespace

transom_status failure(transom_status status, char const* message) noexcept {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return status;
}

Dims to_dims(std::int64_t const* values, std::size_t rank) {
  if (rank > max_rank) fail(ErrorCode::invalid_argument, "view: rank {} is above {}", rank, max_rank);
  return {values, values + rank};
}

Axes to_sum_axes(std::size_t count, std::int64_t const* axes) {
  if (count > max_rank) fail(ErrorCode::invalid_argument, "sum: {} axes are more than {}", count, max_rank);
  if (count > 0) required(axes, "sum: axes");
  return axes == nullptr ? Axes::all() : Axes(to_dims(axes, count));
}

DType from_c(transom_dtype dtype) { return {static_cast<DType::Kind>(dtype.kind), dtype.size}; }
Device from_c(transom_device device) { return {static_cast<Device::Kind>(device.kind), device.index}; }
transom_device to_c(Device device) { return {static_cast<std::int32_t>(device.kind()), device.index()}; }

View from_c(transom_view const& view) {
  return {view.data, from_c(view.dtype), to_dims(view.shape, view.rank),
          to_dims(view.byte_strides, view.rank), from_c(view.device)};
}

transom_view to_c(ConstView const& view) {
  transom_view result{};
  result.data = const_cast<void*>(view.data());
  result.dtype = {static_cast<std::int32_t>(view.dtype().kind()), view.dtype().size()};
  result.device = to_c(view.device());
  result.rank = view.rank();
  std::ranges::copy(view.shape(), result.shape);
  std::ranges::copy(view.byte_strides(), result.byte_strides);
  return result;
}

std::vector<Operand> to_operands(std::size_t count, transom_operand const* operands, bool are_named) {
  if (count > 0) required(operands, "evaluate: operands");
  std::vector<Operand> result;
  for (std::size_t index = 0; index < count; ++index) {
    transom_operand given = operands[index];
    if (!are_named) given.name = "an input";
    if (given.name == nullptr) {
      fail(ErrorCode::invalid_argument, "evaluate: the name of operand {} is null", index);
    }
    result.push_back(to_operand(given));
  }
  return result;
}

AdaptedOptions::AdaptedOptions(transom_options const* options, char const* operation)
    : given_(known_options(options, operation)) {}

Options AdaptedOptions::get() {
  Options options{.stream = given_.stream,
                  .memory = given_.memory,
                  .progress = given_.progress,
                  .progress_context = given_.progress_context};
  if (given_.device != nullptr) options.device = from_c(*given_.device);
  if (given_.dtype != nullptr) options.dtype = from_c(*given_.dtype);
  if (given_.modulus != nullptr) options.modulus = *given_.modulus;
  if (given_.allocator != nullptr) options.allocator = this;
  return options;
}

void* AdaptedOptions::allocate(std::size_t bytes, Device device, void* stream) {
  return given_.allocator->allocate(given_.allocator->context, bytes, to_c(device), stream);
}

void AdaptedOptions::deallocate(void* memory, std::size_t bytes, Device device, void* stream) noexcept {
  given_.allocator->deallocate(given_.allocator->context, memory, bytes, to_c(device), stream);
}

}  // namespace transom::capi

char const* transom_last_error() { return transom::capi::last_error.data(); }

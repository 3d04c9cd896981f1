// Each C function turns its structs into the C++ types, which do the checking, and any exception into a
// status.
#include <algorithm>
#include <array>
#include <cstdio>
#include <new>

#include "os/fail.hpp"
#include "transom/transom.h"
#include "transom/transom.hpp"

namespace transom {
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
              agrees(TRANSOM_KIND_COMPLEX, DType::Kind::complex));
static_assert(agrees(TRANSOM_DEVICE_CPU, Device::Kind::cpu) &&
              agrees(TRANSOM_DEVICE_CUDA, Device::Kind::cuda) &&
              agrees(TRANSOM_DEVICE_HIP, Device::Kind::hip));

/// Of fixed size, so that reporting a lack of memory needs none.
thread_local std::array<char, 4096> last_error{};

transom_status failure(transom_status status, char const* message) noexcept {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return status;
}

template <class Body>
transom_status status_of(Body const& body) noexcept {
  try {
    body();
    return TRANSOM_OK;
  } catch (Error const& error) {
    return failure(static_cast<transom_status>(error.code()), error.what());
  } catch (std::bad_alloc const&) {
    return failure(TRANSOM_OUT_OF_MEMORY, "out of host memory");
  } catch (std::exception const& error) {
    return failure(TRANSOM_UNEXPECTED_FAILURE, error.what());
  } catch (...) {
    return failure(TRANSOM_UNEXPECTED_FAILURE, "an exception of unknown type");
  }
}

/// `name` is such as "copy: out".
template <class T>
T& required(T* pointer, char const* name) {
  if (pointer == nullptr) fail(ErrorCode::invalid_argument, "{} is null", name);
  return *pointer;
}

Dims to_dims(std::int64_t const* values, std::size_t rank) {
  if (rank > max_rank) fail(ErrorCode::invalid_argument, "view: rank {} is above {}", rank, max_rank);
  return {values, values + rank};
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

/// A caller built against a later version may pass more fields, as long as it leaves them at their defaults.
transom_options known_options(transom_options const* options, char const* operation) {
  if (options == nullptr) return TRANSOM_OPTIONS_INIT;
  constexpr std::size_t largest_plausible_size = 1024;
  static_assert(sizeof *options == offsetof(transom_options, allocator) + sizeof(void*),
                "with a new field, accept the shorter options of older callers and zero the rest");
  if (options->size < sizeof *options || options->size > largest_plausible_size) {
    fail(ErrorCode::invalid_argument, "{}: the size of the options is {}; start from TRANSOM_OPTIONS_INIT",
         operation, options->size);
  }
  auto const* const bytes = reinterpret_cast<unsigned char const*>(options);
  if (std::any_of(bytes + sizeof *options, bytes + options->size,
                  [](unsigned char byte) { return byte != 0; })) {
    fail(ErrorCode::invalid_argument, "{}: the options set a field that version {} does not have", operation,
         transom_version());
  }
  transom_allocator const* const allocator = options->allocator;
  if (allocator != nullptr && (allocator->allocate == nullptr || allocator->deallocate == nullptr)) {
    fail(ErrorCode::invalid_argument, "{}: the allocator needs both allocate and deallocate", operation);
  }
  return *options;
}

/// The C++ options for C ones, and the adapter for their allocator.
class AdaptedOptions final : private Allocator {
 public:
  AdaptedOptions(transom_options const* options, char const* operation)
      : given_(known_options(options, operation)) {}

  [[nodiscard]] Options get() {
    Options options{.stream = given_.stream};
    if (given_.dtype != nullptr) options.dtype = from_c(*given_.dtype);
    if (given_.allocator != nullptr) options.allocator = this;
    return options;
  }

 private:
  void* allocate(std::size_t bytes, Device device, void* stream) override {
    return given_.allocator->allocate(given_.allocator->context, bytes, to_c(device), stream);
  }
  void deallocate(void* memory, std::size_t bytes, Device device, void* stream) noexcept override {
    given_.allocator->deallocate(given_.allocator->context, memory, bytes, to_c(device), stream);
  }

  transom_options given_;
};

}  // namespace
}  // namespace transom

using namespace transom;

char const* transom_last_error() { return last_error.data(); }

char const* transom_version() { return TRANSOM_VERSION_TEXT; }

transom_status transom_make_view(transom_view* result, void const* data, transom_dtype dtype, size_t rank,
                                 int64_t const* shape, int64_t const* byte_strides, transom_device device) {
  return status_of([&] {
    if (rank > 0) required(shape, "view: shape");
    Dims const extents = to_dims(shape, rank);
    required(result, "view: result") =
        to_c(byte_strides == nullptr
                 ? ConstView(data, from_c(dtype), extents, from_c(device))
                 : ConstView(data, from_c(dtype), extents, to_dims(byte_strides, rank), from_c(device)));
  });
}

transom_status transom_transposed(transom_view* result, transom_view const* view, int64_t const* axes) {
  return status_of([&] {
    View const given = from_c(required(view, "transpose: view"));
    required(result, "transpose: result") =
        to_c(axes == nullptr ? given.transposed() : given.transposed(to_dims(axes, given.rank())));
  });
}

transom_status transom_copy(transom_view const* out, transom_view const* in, transom_options const* options) {
  return status_of([&] {
    AdaptedOptions adapted(options, "copy");
    copy(from_c(required(out, "copy: out")), from_c(required(in, "copy: in")), adapted.get());
  });
}

transom_status transom_num_threads(int* count) {
  return status_of([&] { required(count, "num_threads: count") = num_threads(); });
}

transom_status transom_set_num_threads(int count) {
  return status_of([&] { set_num_threads(count); });
}

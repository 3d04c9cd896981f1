// Each C function turns its structs into the C++ types, which do the checking, and any exception into a
// status.
#pragma once

#include <new>
#include <span>
#include <string_view>
#include <vector>

#include "os/fail.hpp"
#include "os/float_mode.hpp"
#include "os/private_api.hpp"
#include "transom/expression.hpp"
#include "transom/operand.hpp"
#include "transom/options.hpp"
#include "transom/sum.hpp"
#include "transom/transom.h"
#include "transom/view.hpp"

struct transom_expression {  // NOLINT(readability-identifier-naming)
  transom::Expression parsed;
};

namespace transom::capi {

/// Keeps the message for `transom_last_error`, and returns the status.
TRANSOM_PRIVATE_API transom_status failure(transom_status status, char const* message) noexcept;

template <class Body>
transom_status status_of(Body const& body) noexcept {
  os::IeeeMode const ieee;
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
T& required(T* pointer, std::string_view name) {
  if (pointer == nullptr) fail(ErrorCode::invalid_argument, "{} is null", name);
  return *pointer;
}

TRANSOM_PRIVATE_API Dims to_dims(std::int64_t const* values, std::size_t rank);
Axes to_sum_axes(std::size_t count, std::int64_t const* axes);
DType from_c(transom_dtype dtype);
Device from_c(transom_device device);
TRANSOM_PRIVATE_API View from_c(transom_view const& view);
transom_device to_c(Device device);
transom_view to_c(ConstView const& view);
/// With `are_named` false, a name may be null.
std::vector<Operand> to_operands(std::size_t count, transom_operand const* operands, bool are_named = true);

/// Of a struct that begins with its size, which shows one that was never initialised. Null gives zeros.
template <class Sized>
Sized checked_fields(Sized const* given, char const* operation, char const* initializer) {
  if (given == nullptr) return {};
  if (given->size != sizeof(Sized)) {
    fail(ErrorCode::invalid_argument, "{}: the size of the options is {}; start from {}", operation,
         given->size, initializer);
  }
  return *given;
}

/// The C++ options for C ones, and the adapter for their allocator.
class TRANSOM_PRIVATE_API AdaptedOptions final : private Allocator {
 public:
  AdaptedOptions(transom_options const* options, char const* operation);

  [[nodiscard]] Options get();

 private:
  void* allocate(std::size_t bytes, Device device, void* stream) override;
  void deallocate(void* memory, std::size_t bytes, Device device, void* stream) noexcept override;

  transom_options given_;
};

}  // namespace transom::capi

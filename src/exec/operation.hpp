// What the front door takes: an operation, and a call of it.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "expr/ir/scalars.hpp"
#include "expr/lower/backend.hpp"
#include "transom/operand.hpp"
#include "transom/options.hpp"

namespace transom::exec {

/// An array or a scalar. It points into the caller's view, which is far larger.
struct Argument {
  template <class Void>
  Argument(BasicView<Void> const& view)
      : data(view.data()),
        dtype(view.dtype()),
        device(view.device()),
        shape(&view.shape()),
        strides(&view.byte_strides()) {}
  Argument(Scalar const& number) : scalar(&number) {}
  Argument(Operand const& operand)
      : Argument(operand.view() != nullptr ? Argument(*operand.view()) : *operand.scalar()) {}

  [[nodiscard]] View view() const { return {const_cast<void*>(data), dtype, *shape, *strides, device}; }
  [[nodiscard]] bool has_bytes() const {
    return scalar == nullptr && dtype.size() != 0 && std::ranges::count(*shape, 0) == 0;
  }

  void const* data = nullptr;
  DType dtype = boolean;
  Device device = {};
  Dims const* shape = nullptr;
  Dims const* strides = nullptr;
  Scalar const* scalar = nullptr;
};

/// A gradient has a cotangent for each result, and a result for each operand.
inline constexpr std::size_t max_arguments = 128;

struct Call {
  std::span<Argument const> arguments;  ///< The outputs, of which there is at least one, and then the inputs.
  std::size_t outputs;
  Options const& options;

  [[nodiscard]] Device device() const { return arguments[0].device; }
  [[nodiscard]] std::span<Argument const> inputs() const { return arguments.subspan(outputs); }
};

/// Room in a call's own frame, which is not initialised, so that a small call pays for no more than it uses.
template <class T, std::size_t Count>
union LocalItems {
  LocalItems() {}  // NOLINT(modernize-use-equals-default): that would be deleted.
  std::array<T, Count> items;
};

class Arguments {
 public:
  void push_back(Argument const& argument) { std::construct_at(&local_.items[size_++], argument); }
  [[nodiscard]] std::span<Argument const> get() const { return {local_.items.data(), size_}; }

 private:
  LocalItems<Argument, max_arguments> local_;
  std::size_t size_ = 0;
};

/// A list that is on the heap only if it is long.
template <class T>
class SmallList {
 public:
  explicit SmallList(std::size_t size) : heap_(size > local_size ? size : 0), size_(size) {}
  [[nodiscard]] std::span<T> get() { return {heap_.empty() ? local_.items.data() : heap_.data(), size_}; }

 private:
  static constexpr std::size_t local_size = 16;

  LocalItems<T, local_size> local_;
  std::vector<T> heap_;
  std::size_t size_;
};

/// The values of a call's scalars, as steps take them.
class ScalarValues {
 public:
  ScalarValues(expr::ScalarProgram const& program, Call const& call);

  /// False if the program does not suit them.
  explicit operator bool() const { return is_suited_; }
  [[nodiscard]] std::span<math::Value const> get() { return values_.get(); }

 private:
  SmallList<math::Value> values_;
  bool is_suited_;
};

/// A copy, an expression or a transpose in place, apart from its arrays.
class Operation {
 public:
  virtual ~Operation() = default;

  /// Begins the message of an error.
  [[nodiscard]] virtual std::string_view name() const = 0;
  /// Equal only for operations that do the same to the same arguments.
  [[nodiscard]] virtual std::string_view key() const = 0;
  [[nodiscard]] virtual bool has_matmul() const { return false; }
  /// Such as "the output".
  [[nodiscard]] virtual std::string name_of(std::size_t argument, Call const& call) const = 0;

  /// Throws `invalid_argument` unless the call is valid. It reads no element, and starts no driver.
  virtual void check(Call const& call) const = 0;
  /// Hands the steps of a valid call to the back end, and returns what they need done to its scalars.
  virtual expr::ScalarProgram lower(expr::DeviceBackend& backend, Call const& call) const = 0;
};

// The checks that operations share. Each names the operation, so that back ends only have to compute.

/// It is of a kind that exists.
void check_device(std::string_view operation, Device device);

/// They suit operands on `device`.
void check_options(std::string_view operation, Options const& options, Device device);

/// Both views are on one such device.
void check_devices(std::string_view operation, View const& out, ConstView const& in);

/// As `numpy.copyto`: shapes match from the right, an input axis of size 1 repeats, and extra leading input
/// axes have size 1.
void check_broadcast(std::string_view operation, View const& out, ConstView const& in);

/// No byte of the output is written twice. `nest` was made from `out`.
void check_no_self_overlap(std::string_view operation, View const& out, LoopNest const& nest);

}  // namespace transom::exec

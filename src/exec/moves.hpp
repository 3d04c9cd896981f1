// The operations that move elements without interpreting them.
#pragma once

#include "exec/operation.hpp"
#include "transom/sum.hpp"

namespace transom::exec {

/// Its arguments are the output and the input.
class Copy final : public Operation {
 public:
  [[nodiscard]] std::string_view name() const override { return "copy"; }
  [[nodiscard]] std::string_view key() const override { return name(); }
  [[nodiscard]] std::string name_of(std::size_t argument, Call const& /*call*/) const override {
    return argument == 0 ? "the output" : "the input";
  }
  void check(Call const& call) const override;
  expr::ScalarProgram lower(expr::DeviceBackend& backend, Call const& call) const override;
};

/// Its one argument is the array.
class InPlaceTranspose final : public Operation {
 public:
  /// Throws unless the axes are a permutation of the array's.
  InPlaceTranspose(View const& array, Axes const& axes);

  /// Counted from the front.
  [[nodiscard]] Dims const& axes() const { return axes_; }

  [[nodiscard]] std::string_view name() const override { return "transpose_inplace"; }
  [[nodiscard]] std::string_view key() const override { return key_; }
  [[nodiscard]] std::string name_of(std::size_t /*argument*/, Call const& /*call*/) const override {
    return "the array";
  }
  void check(Call const& call) const override;
  expr::ScalarProgram lower(expr::DeviceBackend& backend, Call const& call) const override;

 private:
  Dims axes_;
  std::string key_ = "in place";
};

}  // namespace transom::exec

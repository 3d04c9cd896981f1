// Where an array lives, and so where the work on it runs.
#pragma once

#include <string>

#include "transom/export.h"

namespace transom {

class Device {
 public:
  enum class Kind : int { cpu, cuda, hip };

  constexpr Device() noexcept = default;
  constexpr Device(Kind kind, int index) noexcept : kind_(kind), index_(index) {}

  static constexpr Device cpu() noexcept { return {}; }
  static constexpr Device cuda(int index = 0) noexcept { return {Kind::cuda, index}; }
  static constexpr Device hip(int index = 0) noexcept { return {Kind::hip, index}; }

  [[nodiscard]] constexpr Kind kind() const noexcept { return kind_; }
  [[nodiscard]] constexpr int index() const noexcept { return index_; }

  friend constexpr bool operator==(Device a, Device b) noexcept {
    return a.kind_ == b.kind_ && a.index_ == b.index_;
  }
  friend constexpr bool operator!=(Device a, Device b) noexcept { return !(a == b); }

 private:
  Kind kind_ = Kind::cpu;
  int index_ = 0;
};

/// "cpu", "cuda:0", "hip:1".
TRANSOM_API std::string to_string(Device device);

}  // namespace transom

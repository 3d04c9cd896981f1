// From the entries of a sparse or symmetric Matrix Market file to the dense matrix.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "io/mtx/matrix_market.hpp"
#include "math/value.hpp"
#include "os/growing_memory.hpp"

namespace transom::io {

/// A matrix of zeros, stored by columns, to which entries and their mirror images are added.
class MarketExpansion {
 public:
  MarketExpansion(DType dtype, std::int64_t rows, std::int64_t columns, Symmetry symmetry);

  /// Counts from 0. Returns what is wrong with the entry, if anything is.
  std::optional<std::string> add(std::int64_t row, std::int64_t column, math::Value value);

  [[nodiscard]] std::shared_ptr<os::GrowingMemory> const& memory() const { return memory_; }
  /// Whether an entry was added to an earlier one.
  [[nodiscard]] bool has_repeats() const { return has_repeats_; }

 private:
  bool add_at(std::int64_t row, std::int64_t column, math::Value value);

  DType dtype_;
  math::Type type_;
  std::int64_t rows_;
  Symmetry symmetry_;
  std::shared_ptr<os::GrowingMemory> memory_ = std::make_shared<os::GrowingMemory>();
  bool has_repeats_ = false;
};

}  // namespace transom::io

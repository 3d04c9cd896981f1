// Seeded expressions that are simple in their arithmetic and awkward in their layouts. Every result is exact,
// sums of floats too, so a back end must give the reference's very bytes.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "support/random_copy.hpp"
#include "transom/expression.hpp"

namespace transom::test {

struct ProgramProblem {
  struct Array {
    std::string name;
    DType dtype;
    Dims shape;
    Placement placement;
    std::size_t buffer;  ///< 0 is the output's.
  };

  std::string text;
  std::vector<Array> arrays;  ///< The output first. The one that first names a buffer fills it.

  [[nodiscard]] std::vector<std::vector<std::byte>> filled_buffers() const;
  [[nodiscard]] View out(std::span<std::byte* const> buffers, Device device = {}) const;
  [[nodiscard]] std::vector<Operand> operands(std::span<std::byte* const> buffers, Device device = {}) const;
  /// The output's buffer afterwards, gaps included.
  [[nodiscard]] std::vector<std::byte> expected() const;
};

std::string to_string(ProgramProblem const& problem);

struct DenseOperand {
  std::string name;
  DType dtype;
  Dims shape;
};

/// All arrays are dense and in C order.
ProgramProblem dense_program(std::string const& text, std::vector<DenseOperand> const& operands);

enum class ProgramKind { map, reduction };

/// Over about so many elements.
ProgramProblem random_program(Random& random, std::int64_t elements, ProgramKind kind);

testing::AssertionResult same_output(ProgramProblem const& problem, std::span<std::byte const> actual,
                                     std::span<std::byte const> expected);

}  // namespace transom::test

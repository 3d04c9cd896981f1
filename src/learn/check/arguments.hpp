// A kernel's arguments: from the words that name them to the bytes of its parameters.
#pragma once

#include "learn/check/compile/compile.hpp"
#include "learn/check/run/memory.hpp"
#include "transom/dims.hpp"
#include "transom/dtype.hpp"

namespace transom::check {

struct Array {
  std::string name;  ///< For messages, such as "argument 0".
  DType dtype;
  Dims shape;
  std::int64_t bytes;
  Fill fill;
};

struct Parameter {
  std::string bytes;
  /// Where it has pointers, and to which array. What is there already is added to the array's address.
  std::vector<std::pair<std::size_t, std::size_t>> pointers = {};
};

struct Arguments {
  std::vector<Array> arrays;
  std::vector<Parameter> parameters;
  std::map<std::string_view, std::size_t> variables;  ///< The array that each of the module's starts as.
};

/// Each word is a number, a .npy file, `DTYPE[SHAPE]` with or without `zeros:` or `empty:`, or a struct's
/// fields in braces. Each of `settings` is NAME=WORD. Throws `invalid_argument` if they do not suit the
/// kernel.
[[nodiscard]] Arguments parse_arguments(Compiled const& compiled, std::span<std::string const> words,
                                        std::span<std::string const> settings);

/// The bytes of a parameter, given where each array is.
[[nodiscard]] std::string bound(Parameter const& parameter, std::span<Word const> addresses);

/// Zeros follow them.
[[nodiscard]] Fill filled_with(std::string bytes);

/// A variable's name as the source has it.
[[nodiscard]] std::string source_name(std::string_view mangled);

/// Of the real numbers in such elements, if those are floats that PTX has.
[[nodiscard]] std::optional<Format> float_format_of(DType dtype);

}  // namespace transom::check

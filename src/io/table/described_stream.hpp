// Reads a stream of sizes and matrices, given its layout.
#pragma once

#include <cstddef>
#include <string>
#include <variant>
#include <vector>

#include "io/array.hpp"
#include "io/malformed.hpp"
#include "io/numbers/notation.hpp"
#include "io/numbers/stream_layout.hpp"
#include "io/pieces.hpp"
#include "io/text_window.hpp"
#include "transom/operand.hpp"

namespace transom::io {

struct NamedValue {
  std::string name;
  std::variant<Array, Scalar> value;
};

/// A value for each item. Throws `Malformed` unless the stream holds just the numbers that it should.
std::vector<NamedValue> read_stream(Source source, StreamLayout const& layout, TextOptions const& options,
                                    Notify const& notify, Budget const& budget = {});

}  // namespace transom::io

// The names along one axis of an array: a table's header, or its first column.
#pragma once

#include <string>

#include "io/array.hpp"
#include "io/spool.hpp"
#include "io/text_writer.hpp"

namespace transom::io {

/// Each is a cell as it was written, and ends in a NUL.
class Labels {
 public:
  std::string title;  ///< The corner of the table, which names its first column.
  Spool cells;

  class Reader {
   public:
    explicit Reader(Labels const& labels) : cells_(labels.cells) {}
    /// It lasts until the next call.
    std::optional<std::string_view> next();

   private:
    Spool const& cells_;
    std::int64_t read_ = 0;
    std::string buffer_;
    std::size_t at_ = 0;
  };
};

struct LabelDifference {
  std::int64_t index;
  std::string first;
  std::string second;
};

/// Of equally many. Quotes and whitespace around a label make no difference.
std::optional<LabelDifference> first_difference(Labels const& first, Labels const& second);

/// Writes the header of a table whose axes have these labels. The sink that it returns takes the rows of
/// numbers, and puts a label before each.
Sink with_labels(AxisLabels const& labels, char separator, Sink sink);

}  // namespace transom::io

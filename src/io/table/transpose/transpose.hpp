// Transposes a table of any size within a limit on memory, as a merge sort would sort one. Bands of rows are
// transposed in the cache, into runs. When memory is full of runs they are merged into one in a temporary
// file, and at the end all are merged into the result.
#pragma once

#include "io/disk/budget.hpp"
#include "io/malformed.hpp"
#include "io/table/transpose/reader.hpp"
#include "io/text_window.hpp"
#include "io/text_writer.hpp"

namespace transom::tables {

struct Outcome {
  std::int64_t rows = 0;  ///< Of the input.
  std::int64_t columns = 0;
  bool is_abridged = false;  ///< Titles or comments were left out.
  double read_seconds = 0;
  double transpose_seconds = 0;
  double write_seconds = 0;
};

/// Whether a table of so many bytes will go through a temporary file, which it then about fills.
bool needs_temporary_file(std::int64_t bytes, std::int64_t memory);

/// Nothing is written until all has been read. `budget.progress` is told only of the writing. Throws
/// `Malformed` as `Reader` does.
Outcome transpose(io::Source source, Options const& options, disk::Budget const& budget,
                  io::Notify const& notify, io::Sink const& sink);

}  // namespace transom::tables

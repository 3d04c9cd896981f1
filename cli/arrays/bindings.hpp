// What the command line says that an expression's names stand for. All of it is checked before a file is
// opened.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/numbers/stream_layout.hpp"
#include "transom/expression.hpp"

namespace transom::cli {

struct Bindings {
  /// A file is read once, however many names it has.
  struct File {
    std::string path;
    std::vector<std::string> names;
  };

  std::vector<File> files;
  std::vector<Operand> scalars;
  /// Where the stream of `--read` comes from.
  std::optional<std::string> stream_path;
};

/// Throws `UsageError` unless each name of the expression has just one value. Others are left out, with a
/// note.
Bindings bind_names(Expression const& expression, std::vector<std::string> const& words,
                    std::optional<io::StreamLayout> const& layout);

}  // namespace transom::cli

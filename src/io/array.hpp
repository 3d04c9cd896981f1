// What a reader gives: a dense array in host memory, together with whatever keeps that memory alive.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "os/random_file.hpp"
#include "transom/view.hpp"

namespace transom::io {

class Labels;

/// For each axis, or else empty. An axis with no labels has null.
using AxisLabels = std::vector<std::shared_ptr<Labels const>>;

struct Array {
  ConstView view;
  std::shared_ptr<void const> owner;
  /// If memory was short, the elements are here, and the view's address means nothing.
  std::optional<os::RandomFile> file = std::nullopt;
  /// What separated its cells, if it was text.
  std::optional<char> delimiter = std::nullopt;
  AxisLabels labels = {};
  /// Whether only `--labels` says that it has any: all its cells are numbers.
  bool looks_bare = false;
  /// Whether a title, a comment, or skipped lines or columns were left out of it.
  bool is_abridged = false;
};

}  // namespace transom::io

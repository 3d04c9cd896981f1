// What a reader gives: a dense array in host memory, together with whatever keeps that memory alive.
#pragma once

#include <memory>
#include <optional>

#include "transom/view.hpp"

namespace transom::io {

struct Array {
  ConstView view;
  std::shared_ptr<void const> owner;
  /// What separated its cells, if it was text.
  std::optional<char> delimiter = std::nullopt;
  /// Whether titles, a header or labels were left out of it.
  bool had_margins = false;
};

}  // namespace transom::io

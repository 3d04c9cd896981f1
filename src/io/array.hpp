// What a reader gives: a dense array in host memory, together with whatever keeps that memory alive.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "transom/view.hpp"

namespace transom::io {

/// Text is shared out among threads in pieces of about this size, which stay in a core's cache. Tests choose
/// tiny pieces, to reach every kind of boundary.
inline constexpr std::size_t default_piece_bytes = std::size_t{128} << 10;

struct Array {
  ConstView view;
  std::shared_ptr<void const> owner;
  /// What separated its cells, if it was text.
  std::optional<char> delimiter = std::nullopt;
};

}  // namespace transom::io

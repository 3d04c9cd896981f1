// What the tests of numeric text share: a reading as one string.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "exec/device/memory.hpp"
#include "io/array.hpp"
#include "io/malformed.hpp"
#include "io/numbers/number_text.hpp"
#include "io/table/labels.hpp"
#include "transom/copy.hpp"

namespace transom::io {

/// Such as "int64 1 2/3 4", or with labels and so with its shape, "int64 (1, 2) id a b/x 1 2".
inline std::string describe(Array const& array) {
  ConstView const& from = array.view;
  device::Buffer const buffer(from.size() * from.dtype().size());
  View const dense(buffer.data(), from.dtype(), from.shape());
  copy(dense, from);
  std::string text;
  write_numbers(dense, {}, with_labels(array.labels, ' ', [&](std::string_view block) { text += block; }));
  std::ranges::replace(text, '\n', '/');
  if (std::ranges::count(array.labels, nullptr) < std::ssize(array.labels))
    text.insert(0, to_string(from.shape()) + " ");
  return to_string(from.dtype()) + " " + text.substr(0, text.size() - 1);
}

struct ReadResult {
  /// The description, or "error: " and the message.
  std::string outcome;
  std::string notes;
};

/// `read(notify, piece_bytes)` describes what it read, which must not depend on how the text is cut.
inline ReadResult read_in_any_pieces(std::function<std::string(Notify const&, std::size_t)> const& read) {
  std::vector<ReadResult> readings;
  for (std::size_t const piece_bytes : {4096, 1, 5}) {
    ReadResult& reading = readings.emplace_back();
    try {
      reading.outcome = read([&](std::string const& note) { reading.notes += note + "\n"; }, piece_bytes);
    } catch (Malformed const& error) {
      reading.outcome = std::string("error: ") + error.what();
    }
    EXPECT_EQ(reading.outcome, readings[0].outcome) << "in pieces of " << piece_bytes;
  }
  return readings[0];
}

/// An error's message need only start as expected. An empty `note` means that there must be none, and
/// "*" that there may be any.
inline void expect_reading(ReadResult const& reading, std::string_view outcome, std::string_view note) {
  bool const is_error = outcome.starts_with("error: ");
  EXPECT_EQ(is_error ? reading.outcome.substr(0, outcome.size()) : reading.outcome, outcome)
      << reading.outcome;
  if (note == "*") return;
  if (!note.empty()) {
    EXPECT_NE(reading.notes.find(note), std::string::npos) << reading.notes;
  } else if (!is_error) {
    EXPECT_EQ(reading.notes, "");
  }
}

}  // namespace transom::io

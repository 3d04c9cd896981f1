// What the targets for numeric text share: options that the input chooses, and the promise that neither the
// result nor the error depends on how the text is shared out among threads.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "core/dtypes.hpp"
#include "io/array.hpp"
#include "io/malformed.hpp"
#include "io/text_options.hpp"
#include "targets.hpp"
#include "transom/threads.hpp"

namespace transom::fuzz {

/// Takes a number below `count` off the front of the input. Half of all bytes give 0.
inline unsigned take_choice(std::string_view& input, unsigned count) {
  if (input.empty()) return 0;
  unsigned const byte = static_cast<unsigned char>(input.front());
  input.remove_prefix(1);
  return byte < 128 ? 0 : byte % count;
}

inline io::TextOptions take_options(std::string_view& input) {
  io::TextOptions options{
      std::array{io::Extension::other, io::Extension::csv, io::Extension::tsv}[take_choice(input, 3)]};
  if (unsigned const type = take_choice(input, math::type_count + 1)) {
    options.dtype = to_dtype(static_cast<math::Type>(type - 1));
  }
  if (unsigned const letter = take_choice(input, 6)) options.delimiter = " \t,;|"[letter - 1];
  if (unsigned const mark = take_choice(input, 3)) options.decimal = ".,"[mark - 1];
  if (unsigned const word = take_choice(input, 4)) options.missing = {std::array{"", "-9", "#x"}[word - 1]};
  if (unsigned const rows = take_choice(input, 4)) options.skip_rows = rows - 1;
  if (unsigned const columns = take_choice(input, 4)) options.skip_columns = columns - 1;
  if (unsigned const sides = take_choice(input, 5)) options.labels = {(sides & 1U) != 0, (sides & 2U) != 0};
  unsigned const flags = take_choice(input, 16);
  options.quotes = (flags & 1U) != 0;
  options.row_names = (flags & 2U) != 0;
  options.trim = (flags & 4U) != 0;
  if ((flags & 8U) != 0) options.comment = "!";
  return options;
}

/// The dtype, the shape and the first bytes.
inline std::string fingerprint(io::Array const& array) {
  ConstView const& view = array.view;
  std::size_t const bytes = std::min<std::size_t>(view.size() * view.dtype().size(), 1 << 16);
  return to_string(view.dtype()) + to_string(view.shape()) +
         std::string(std::string_view(static_cast<char const*>(view.data()), bytes));
}

/// `read(notify, piece_bytes)` gives a fingerprint.
template <class Read>
void read_in_any_pieces(Read const& read) {
  set_num_threads(1);  // Threads would make the coverage differ from run to run.
  std::exception_ptr refusal;
  auto const outcome = [&](std::size_t piece_bytes) -> std::string {
    try {
      return read([](std::string const&) {}, piece_bytes);
    } catch (io::Malformed const& error) {
      refusal = std::current_exception();
      return error.what();
    }
  };
  std::string const whole = outcome(4096);
  // A large window sees that the last character is cut off before a fault that a small one meets first.
  std::string const cut = outcome(3);
  // Such an integer is named where it stands, or else where a float first follows its batch.
  auto const would_round = [](std::string const& error) { return error.find("would round") != error.npos; };
  require(whole == cut || whole.starts_with("it is UTF-16") || (would_round(whole) && would_round(cut)),
          "pieces make no difference: " + whole + "; " + cut);
  if (refusal) std::rethrow_exception(refusal);
}

}  // namespace transom::fuzz

#include "io/table/transpose/band.hpp"

#include <algorithm>
#include <utility>

#include "io/malformed.hpp"

namespace transom::tables {
namespace {

// These two cut text with no quotes, as `io::Cells` would, but many cells at a time.

/// Counting in bytes, a stretch at a time, lets the compiler use whole vectors.
char* cut_cells(std::string_view text, char separator, char* out, std::int64_t& count) {
  constexpr std::size_t stretch = 240;
  for (std::size_t done = 0; done < text.size(); done += stretch) {
    std::size_t const length = std::min(stretch, text.size() - done);
    char const* __restrict const from = text.data() + done;
    char* __restrict const to = std::exchange(out, out + length);
    std::uint8_t found = 0;
    for (std::size_t at = 0; at < length; ++at) {
      found += from[at] == separator ? 1 : 0;
      to[at] = from[at] == separator ? cell_end : from[at];
    }
    count += found;
  }
  ++count;
  *out = cell_end;
  return out + 1;
}

/// Where words end is anyone's guess, so nothing branches on it.
char* cut_words(std::string_view text, char* out, std::int64_t& count) {
  std::int64_t words = 0;
  unsigned in_word = 0;
  for (char const letter : text) {
    unsigned const is_word = static_cast<unsigned>(letter != ' ') & static_cast<unsigned>(letter != '\t');
    *out = static_cast<char>(letter & -is_word);
    out += is_word | in_word;
    words += in_word & ~is_word;
    in_word = is_word;
  }
  count += words + in_word;
  *out = cell_end;
  return out + in_word;
}

}  // namespace

void Band::cut(std::span<io::Row const> given, io::Syntax syntax, std::optional<char> new_separator) {
  std::size_t left = 0;
  for (io::Row const& row : given) left += row.text.size() + 1;
  std::size_t used = 0;
  auto const make_room = [&](std::size_t more) {
    if (std::size_t const bytes = used + more + left + cell_slack; bytes > text.size()) {
      if (used == 0) std::string().swap(text);
      text.resize(bytes + bytes / 8);
    }
  };
  make_room(0);
  rows.clear();
  std::string quoted;
  for (io::Row const& row : given) {
    if (io::contains(row.text, cell_end))
      io::malformed("line {} holds a NUL byte, so this is not a text table", row.line);
    std::size_t const begin = used;
    std::int64_t count = 0;
    // Up to the last letter that needs care, cells are taken one at a time.
    std::size_t careful = row.has_quotes || new_separator ? row.text.rfind('"') + 1 : 0;
    if (syntax.padding != 0 || (new_separator && io::contains(row.text, *new_separator)))
      careful = row.text.size();
    io::Cells cells(row.text, syntax);
    while (auto cell = cells.rest().begin() < row.text.begin() + careful ? cells.next() : std::nullopt) {
      if (new_separator) {
        quoted.clear();
        io::append_cell(quoted, *cell, *new_separator);
        cell = quoted;
      }
      make_room(cell->size());
      used += cell->copy(&text[used], cell->size());
      text[used++] = cell_end;
      ++count;
    }
    make_room(0);
    if (!cells.at_end()) {
      used = (syntax.splits_words ? cut_words(cells.rest(), &text[used], count)
                                  : cut_cells(cells.rest(), syntax.separator, &text[used], count)) -
             text.data();
    }
    left -= row.text.size() + 1;
    rows.push_back({begin, used, count});
  }
}

}  // namespace transom::tables

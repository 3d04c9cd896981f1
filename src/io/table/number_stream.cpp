#include "io/table/number_stream.hpp"

#include <algorithm>
#include <charconv>

#include "cpu/threads/thread_pool.hpp"
#include "io/npy/dtype.hpp"
#include "os/counted.hpp"

namespace transom::io {

NumberStream::NumberStream(TextWindow& window, Dialect const& dialect, TextOptions const& options,
                           Notify const& notify, Budget const& budget)
    : budget_(budget),
      reader_(window, dialect, notify, std::min<std::size_t>(budget.window_bytes, 4 << 20)),
      notation_(dialect.notation),
      decimal_(options, dialect.syntax),
      at_{{"", dialect.syntax}, {}} {}

void NumberStream::Position::next_row() {
  cells = {rows[0].text, cells.syntax()};
  line = rows[0].line;
  column = rows[0].first_column;
  rows = rows.subspan(1);
}

bool NumberStream::next_batch() {
  at_.cells = {"", at_.cells.syntax()};
  at_.rows = budget_.next(reader_);
  notation_.decimal = decimal_.look_at(at_.rows, 0);
  return !at_.rows.empty();
}

std::optional<std::string_view> NumberStream::next_word() {
  for (;; at_.next_row()) {
    if (auto const cell = at_.cells.next()) {
      ++at_.column;
      if (bare(*cell).empty()) fail_here("an empty cell is not a number");
      return bare(*cell);
    }
    if (at_.rows.empty() && !next_batch()) return std::nullopt;
  }
}

std::int64_t NumberStream::next_count(std::string_view name) {
  auto const word = next_word();
  if (!word) fail_at_end(fmt::format("before {}", name));
  std::int64_t count = -1;
  if (std::ranges::all_of(*word, is_digit)) {
    std::from_chars(word->begin(), word->end(), count);
  } else {  // Such as +3, or the 3.000e+00 of numpy.savetxt. A fault stores nothing.
    NumberReader(int64, notation()).read(*word, reinterpret_cast<std::byte*>(&count));
  }
  if (count < 0)
    fail_here(fmt::format("{} must be a whole number from 0 up, but it is '{}'", name, excerpt(*word)));
  return count;
}

/// Where a slice's numbers belong depends on all before it. So each is read as if it came first, and they are
/// then accepted in order, up to the first that meets a fault or the end of the array.
Fault NumberStream::read_batch(ArrayBuilder& array, std::int64_t most) {
  bool const is_short = most <= static_cast<std::int64_t>(budget_.piece_bytes / 8);
  auto slices = is_short ? std::vector{at_.rows} : ArrayBuilder::cut(at_.rows, budget_.piece_bytes);
  if (slices.empty()) slices.push_back(at_.rows);
  std::vector<Position> ends(slices.size(), at_);
  auto const read = [&](std::size_t index, std::int64_t wanted) {
    Harvest& harvest = array[index];
    Position at = at_;
    at.rows = slices[index];
    if (index > 0) at.next_row();
    for (;; at.next_row()) {
      at.column += harvest.read(at.cells, wanted - harvest.count, array.numbers);
      if (harvest.count == wanted || harvest.fault != Fault::none || at.rows.empty()) break;
    }
    at.rows = {at.rows.begin(), at_.rows.end()};
    ends[index] = at;
  };
  for (std::size_t index = 0; index < slices.size(); ++index) array.restart(index);
  cpu::parallel_for(std::ssize(slices), num_threads(), [&](std::int64_t index) { read(index, most); });

  std::size_t accepted = 0;
  Fault fault = Fault::none;
  for (; accepted < slices.size() && most > 0 && fault == Fault::none; ++accepted) {
    if (accepted > 0 && array[accepted].count >= most) {
      array.restart(accepted);
      read(accepted, most);
    }
    most -= array[accepted].count;
    fault = array[accepted].fault;
  }
  at_ = ends[accepted - 1];
  array.accept(accepted);
  return fault;
}

Array NumberStream::next_array(std::string_view name, Dims const& shape, std::optional<DType> dtype) {
  std::size_t const size = dtype.value_or(int64).size();
  auto const total = static_cast<std::int64_t>(bytes_of(shape, size) / size);
  std::erase(notation_.missing, "");
  ArrayBuilder array({dtype, notation_}, budget_.spill);
  while (array.count() < total) {
    if (at_.rows.empty() && !has_more_on_line() && !next_batch()) {
      fail_at_end(fmt::format("after {} of the {} of {}, whose shape is {}", array.count(),
                              counted(total, "number"), name, to_string(shape)));
    }
    array.numbers.set_decimal_mark(notation_.decimal);
    Fault fault = Fault::none;
    reader_.read_ahead_during([&] { fault = read_batch(array, total - array.count()); });
    if (fault == Fault::not_an_integer && array.numbers.can_widen()) {
      if (auto const problem = array.widen(); problem && next_word()) fail_here(*problem);
    } else if (fault != Fault::none) {
      fail_here(array.numbers.explain(fault, *next_word()));
    }
  }
  Array result = array.finish(shape);
  result.delimiter = at_.cells.syntax().separator;
  return result;
}

void NumberStream::fail_at_end(std::string_view where) const {
  malformed("line {}: the input ends {}", reader_.last_line(), where);
}

void NumberStream::finish(std::string_view expected) {
  if (auto const word = next_word())
    fail_here(fmt::format("'{}' is left over after {}", excerpt(*word), expected));
  decimal_.finish();
}

void NumberStream::fail_here(std::string_view problem) const {
  malformed("line {}, column {}: {}", at_.line, at_.column, problem);
}

}  // namespace transom::io

// Where a piece's numbers belong depends on all the pieces before it. So threads read pieces into buffers of
// their own, as if nothing were unusual, and those are then accepted in order, up to the first that meets a
// fault or the end of the array.
#include "io/number_stream.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <utility>

#include "cpu/thread_pool.hpp"
#include "io/malformed.hpp"
#include "io/npy_dtype.hpp"
#include "io/pieces.hpp"
#include "os/counted.hpp"
#include "os/growing_memory.hpp"
#include "transom/threads.hpp"

namespace transom::io {

/// What was read from one piece. `Filling` holds some, so it cannot be in the anonymous namespace.
struct Harvest {
  std::vector<std::byte> elements;
  std::int64_t count = 0;
  /// The indices of -0, which is 0 as an integer and must get its sign back if the array turns out to be
  /// floats.
  std::vector<std::int64_t> negative_zeros;
  /// Just after the last number, or at the end of the piece.
  WordScanner end;
  /// What is wrong with the word after that.
  Fault fault = Fault::none;
  /// Of its first element in the array, once it is accepted.
  std::int64_t index = 0;

  void read(WordScanner start, std::int64_t most, StreamSyntax const& syntax, NumberReader const& numbers);
};

void Harvest::read(WordScanner start, std::int64_t most, StreamSyntax const& syntax,
                   NumberReader const& numbers) {
  std::size_t const size = numbers.dtype().size();
  most = std::min(most, std::ssize(start.rest) / 2 + 1);
  elements.resize(std::max(elements.size(), most * size));
  negative_zeros.clear();
  fault = Fault::none;
  end = start;
  for (count = 0; count < most; end = start) {
    if (!start.find_word(syntax)) break;
    std::byte* const element = elements.data() + count * size;
    if (auto const run = numbers.read_run(start.rest, syntax.dialect.delimiter, element, most - count)) {
      count += run;
      start.position.column += run;
      continue;
    }
    std::string_view const word = start.take_word(syntax);
    fault = word.empty() ? Fault::not_a_number : numbers.read(word, element);
    if (fault != Fault::none) return;
    if (numbers.can_widen() && !is_digit(word.front()) && word.front() != '+' &&
        std::all_of(element, element + size, [](std::byte part) { return part == std::byte{0}; })) {
      negative_zeros.push_back(count);
    }
    ++count;
  }
  end = start;
}

namespace {

/// A piece that does not start the batch is read from here: after a word, on a line that is not known yet.
constexpr Position unknown_position{.line = 0, .column = 1};

Position resolve(Position relative, Position start) {
  if (relative.line > 0) return {.line = start.line + relative.line, .column = relative.column};
  return {.line = start.line, .column = start.column + relative.column - unknown_position.column};
}

/// Turns int64 into float64 where it lies. Returns the first that would be rounded, if there is one.
std::optional<std::int64_t> widen_in_place(std::byte* elements, std::int64_t count,
                                           std::vector<bool> const& is_negative_zero) {
  for (std::int64_t index = 0; index < count; ++index, elements += sizeof(double)) {
    std::int64_t integer = 0;
    std::memcpy(&integer, elements, sizeof integer);
    if (!is_exact_in_float64(integer < 0 ? -static_cast<std::uint64_t>(integer) : integer)) return integer;
    bool const has_sign = index < std::ssize(is_negative_zero) && is_negative_zero[index];
    double const real = has_sign ? -0.0 : static_cast<double>(integer);
    std::memcpy(elements, &real, sizeof real);
  }
  return std::nullopt;
}

}  // namespace

/// An array that is being read.
struct NumberStream::Filling {
  NumberReader numbers;
  std::int64_t total;
  std::int64_t done = 0;
  std::shared_ptr<os::GrowingMemory> memory = std::make_shared<os::GrowingMemory>();
  std::vector<bool> is_negative_zero = {};
  std::vector<Harvest> harvests = {};

  void accept(Harvest& harvest) {
    harvest.index = std::exchange(done, done + harvest.count);
    if (!harvest.negative_zeros.empty()) is_negative_zero.resize(done);
    for (std::int64_t const index : harvest.negative_zeros) is_negative_zero[harvest.index + index] = true;
  }

  /// Copies the first harvests, which have been accepted, into place.
  void store(std::int64_t count) {
    std::size_t const size = numbers.dtype().size();
    memory->reserve(done * size, total * size);
    cpu::parallel_for(count, num_threads(), [&](std::int64_t index) {
      Harvest const& harvest = harvests[index];
      std::copy_n(harvest.elements.data(), harvest.count * size, memory->data() + harvest.index * size);
    });
  }
};

NumberStream::NumberStream(TextWindow window, StreamSyntax syntax, std::int64_t lines_before,
                           std::size_t piece_bytes)
    : window_(std::move(window)),
      syntax_(std::move(syntax)),
      piece_bytes_(piece_bytes),
      position_{.line = lines_before + 1, .column = 0} {}

std::vector<std::string_view> NumberStream::next_pieces(std::size_t most) {
  std::vector<std::string_view> pieces;
  // A piece can be as long as its last word or comment.
  for (std::size_t wanted = (most + 1) * piece_bytes_; pieces.empty(); wanted *= 2) {
    std::string_view text = window_.fill(wanted);
    if (text.empty()) break;
    while (pieces.size() < most && !text.empty()) {
      auto const length = length_of_piece(text, piece_bytes_, syntax_);
      if (!length && !window_.is_last()) break;
      pieces.push_back(text.substr(0, length.value_or(text.size())));
      text.remove_prefix(pieces.back().size());
    }
  }
  return pieces;
}

void NumberStream::advance(char const* to) {
  auto const bytes = static_cast<std::size_t>(to - window_.text().data());
  window_.consume(bytes);
  begun_ -= std::min(begun_, bytes);
}

std::optional<std::string_view> NumberStream::next_word() {
  while (true) {
    if (begun_ == 0) {
      auto const pieces = next_pieces(1);
      if (pieces.empty()) return std::nullopt;
      begun_ = pieces[0].size();
    }
    WordScanner scanner{.rest = window_.text().substr(0, begun_), .position = position_};
    auto const word = scanner.find_word(syntax_) ? std::optional(scanner.take_word(syntax_)) : std::nullopt;
    position_ = scanner.position;
    advance(scanner.rest.begin());
    if (word && word->empty()) fail_here("an empty cell is not a number");
    if (word) return word;
  }
}

bool NumberStream::has_more_on_line() {
  return WordScanner{.rest = window_.peek_line(), .position = position_}.find_word(syntax_);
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

Fault NumberStream::read_pieces(std::vector<std::string_view> const& pieces, Filling& array) {
  array.harvests.resize(std::max(array.harvests.size(), pieces.size()));
  auto const read = [&](std::int64_t index, Position start) {
    array.harvests[index].read({pieces[index], start}, array.total - array.done, syntax_, array.numbers);
  };
  cpu::parallel_for(std::ssize(pieces), num_threads(),
                    [&](std::int64_t index) { read(index, index == 0 ? position_ : unknown_position); });

  std::int64_t index = 0;
  Fault fault = Fault::none;
  for (; index < std::ssize(pieces) && array.done < array.total && fault == Fault::none; ++index) {
    Harvest& harvest = array.harvests[index];
    bool const overshoots = index > 0 && harvest.count >= array.total - array.done;
    if (overshoots) read(index, position_);
    position_ = index == 0 || overshoots ? harvest.end.position : resolve(harvest.end.position, position_);
    advance(harvest.end.rest.begin());
    array.accept(harvest);
    fault = harvest.fault;
  }
  array.store(index);
  return fault;
}

Array NumberStream::next_array(std::string_view name, Dims const& shape, std::optional<DType> dtype) {
  std::size_t const size = dtype.value_or(int64).size();
  Filling array{.numbers = NumberReader(dtype, notation()),
                .total = static_cast<std::int64_t>(bytes_of(shape, size) / size)};
  while (array.done < array.total) {
    bool const is_long = array.total - array.done > static_cast<std::int64_t>(piece_bytes_ / 8);
    auto const pieces = next_pieces(is_long ? pieces_at_once() : 1);
    if (pieces.empty()) {
      fail_at_end(fmt::format("after {} of the {} of {}, whose shape is {}", array.done,
                              counted(array.total, "number"), name, to_string(shape)));
    }
    Fault const fault = read_pieces(pieces, array);
    if (fault == Fault::not_an_integer && array.numbers.can_widen()) {
      array.numbers.widen();
      if (auto const inexact = widen_in_place(array.memory->data(), array.done, array.is_negative_zero)) {
        next_word();
        fail_here(fmt::format("earlier in {}, {}", name,
                              array.numbers.explain(Fault::inexact, std::to_string(*inexact))));
      }
    } else if (fault != Fault::none) {
      fail_here(array.numbers.explain(fault, *next_word()));
    }
  }
  return {.view = {array.memory->data(), array.numbers.dtype(), shape},
          .owner = array.memory,
          .delimiter = syntax_.dialect.delimiter};
}

void NumberStream::fail_at_end(std::string_view where) const {
  bool const is_past_last_line = position_.column == 0 && position_.line > 1;
  malformed("line {}: the input ends {}", position_.line - is_past_last_line, where);
}

void NumberStream::finish(std::string_view expected) {
  if (auto const word = next_word()) {
    fail_here(fmt::format("'{}' is left over after {}", excerpt(*word), expected));
  }
}

void NumberStream::fail_here(std::string_view problem) const {
  malformed("line {}, column {}: {}", position_.line, position_.column, problem);
}

}  // namespace transom::io

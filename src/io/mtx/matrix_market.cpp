#include "io/mtx/matrix_market.hpp"
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <array>
#include <cstring>
#include <utility>
#include "core/dtypes.hpp"
#include "exec/device/memory.hpp"
#include "io/malformed.hpp"
#include "io/mtx/expansion.hpp"
#include "io/npy/dtype.hpp"
#include "io/numbers/number_text.hpp"
#include "io/table/cells.hpp"
#include "io/table/number_stream.hpp"
#include "math/value.hpp"
#include "transom/copy.hpp"

namespace transom::io {

MarketBanner parse_market_banner(std::string_view line) {
  std::string const lower = lower_case(line);
  // A printf turns its %% into %.
  Cells words(std::string_view(lower).substr(std::min(lower.find_first_not_of("% "), lower.size())), {});
  auto const choose = [&](std::string_view what, std::initializer_list<std::string_view> choices) {
    std::string_view const word = words.next().value_or("");
    auto const* const found = std::ranges::find(choices, word);
    if (found == choices.end()) {
      malformed("line 1: the Matrix Market {} is '{}', which is none of: {}", what, excerpt(word),
                fmt::join(choices, ", "));
    }
    return found - choices.begin();
  };
  choose("banner", {"matrixmarket"});
  bool const is_vector = choose("object", {"matrix", "vector"}) == 1;
  bool const has_coordinates = choose("format", {"array", "coordinate"}) == 1;
  auto const field = choose("field", {"pattern", "real", "double", "complex", "integer", "unsigned-integer"});
  constexpr std::array dtypes{float64, float64, float64, complex128, int64, uint64};
  auto const symmetry =
      static_cast<Symmetry>(choose("symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"}));
  if (field == 0 && !has_coordinates) malformed("line 1: a pattern needs the coordinate format");
  return {.is_vector = is_vector,
          .has_coordinates = has_coordinates,
          .is_pattern = field == 0,
          .dtype = dtypes[field],
          .symmetry = symmetry};
}

namespace {

class MarketReader {
 public:
  MarketReader(MarketBanner const& banner, NumberStream& stream, DType dtype)
      : banner_(banner),
        stream_(stream),
        dtype_(dtype),
        parts_(banner.dtype == complex128 ? 2 : 1),
        part_(parts_ == 2 ? DType(DType::Kind::real, dtype.size() / 2) : dtype),
        rows_(stream_.next_count("the number of rows")),
        columns_(banner.is_vector ? 1 : stream_.next_count("the number of columns")) {
    if (banner.symmetry != Symmetry::general && rows_ != columns_) {
      stream_.fail_here(fmt::format("a matrix with a symmetry must be square, not {} x {}", rows_, columns_));
    }
  }

  Array read_array() {
    if (stream_.has_more_on_line()) {
      stream_.next_word();
      stream_.fail_here("the line has more numbers than its banner says");
    }
    std::size_t const bytes = bytes_of({rows_, columns_}, dtype_.size());
    auto count = static_cast<std::int64_t>(bytes / dtype_.size());
    std::int64_t const below_diagonal = banner_.symmetry == Symmetry::skew_symmetric ? 1 : 0;
    if (banner_.symmetry != Symmetry::general) count = (count + rows_) / 2 - below_diagonal * rows_;
    Array const stored = stream_.next_array("the entries", parts_ == 2 ? Dims{count, 2} : Dims{count}, part_);
    stream_.finish("the last entry");
    if (banner_.symmetry == Symmetry::general) return by_columns(stored.view.data(), stored.owner);

    MarketExpansion matrix(dtype_, rows_, columns_, banner_.symmetry);
    auto const* entry = static_cast<std::byte const*>(stored.view.data());
    for (std::int64_t column = 0; column < columns_; ++column) {
      for (std::int64_t row = column + below_diagonal; row < rows_; ++row, entry += dtype_.size()) {
        math::Value value{};
        std::memcpy(&value, entry, dtype_.size());
        if (auto const problem = matrix.add(row, column, value)) {
          malformed("row {}, column {} of the matrix: {}", row + 1, column + 1, *problem);
        }
      }
    }
    return by_columns(matrix.memory()->data(), matrix.memory());
  }

  Array read_coordinates(Notify const& notify) {
    std::int64_t const entries = stream_.next_count("the number of entries");
    if (bytes_of({rows_, columns_}, dtype_.size()) > max_expanded_bytes) {
      malformed("a coordinate file may expand to at most {} GiB, and {} x {} elements of {} are more",
                max_expanded_bytes >> 30, rows_, columns_, to_string(dtype_));
    }
    MarketExpansion matrix(dtype_, rows_, columns_, banner_.symmetry);
    NumberReader const numbers(part_, {});
    for (std::int64_t entry = 0; entry < entries; ++entry) {
      std::int64_t const row = next_index("an entry's row", rows_);
      if (stream_.column() != 1) stream_.fail_here("the line has more numbers than its banner says");
      std::int64_t const line = stream_.line();
      std::int64_t const column = banner_.is_vector ? 0 : next_index("an entry's column", columns_);
      math::Value const value = next_value(numbers);
      if (stream_.line() != line) malformed("line {} has fewer numbers than its banner says", line);
      if (auto const problem = matrix.add(row, column, value)) stream_.fail_here(*problem);
    }
    stream_.finish(fmt::format("entry {}, the last", entries));
    if (matrix.has_repeats()) notify("adding up the entries that are given for the same place");
    return by_columns(matrix.memory()->data(), matrix.memory());
  }

 private:
  std::int64_t next_index(std::string_view name, std::int64_t extent) {
    std::int64_t const index = stream_.next_count(name);
    if (index < 1 || index > extent)
      stream_.fail_here(fmt::format("{} is {}, outside 1 to {}", name, index, extent));
    return index - 1;
  }

  math::Value next_value(NumberReader const& numbers) {
    math::Value value{};
    for (std::size_t part = 0; part < parts_; ++part) {
      auto const word = banner_.is_pattern ? "1" : stream_.next_word();
      if (!word) stream_.fail_at_end("before an entry's value");
      Fault const fault = numbers.read(*word, reinterpret_cast<std::byte*>(&value) + part * part_.size());
      if (fault != Fault::none) stream_.fail_here(numbers.explain(fault, *word));
    }
    return value;
  }

  [[nodiscard]] Array by_columns(void const* elements, std::shared_ptr<void const> owner) const {
    Dims const reversed = banner_.is_vector ? Dims{rows_} : Dims{columns_, rows_};
    return {.view = ConstView(elements, dtype_, reversed).transposed(), .owner = std::move(owner)};
  }

  MarketBanner banner_;
  NumberStream& stream_;
  DType dtype_;
  /// A complex entry is written as two real numbers.
  std::size_t parts_;
  DType part_;
  std::int64_t rows_;
  std::int64_t columns_;
};

}  // namespace

Array read_matrix_market(Source source, std::optional<DType> dtype, Notify const& notify,
                         std::size_t piece_bytes) {
  TextWindow window(std::move(source));
  std::string_view const top = window.fill(format_prefix_bytes).bytes;
  std::size_t const start = std::min(top.find_first_not_of(" \t\r\n"), top.size());
  std::size_t const end = std::min(top.find_first_of("\r\n", start), top.size());
  MarketBanner const banner = parse_market_banner(top.substr(start, end - start));
  Dialect const dialect{.next_line = 1 + line_ends_in(top.substr(0, start)),
                        .is_ragged = true,
                        .mark = '%',
                        .is_numeric = true};
  window.consume(end);
  if (banner.dtype == complex128 && dtype && dtype->kind() != DType::Kind::complex) {
    malformed("it holds complex numbers, which cannot be read as {}", to_string(*dtype));
  }
  Budget const budget{piece_bytes};
  NumberStream stream(window, dialect, {}, notify, budget);
  MarketReader reader(banner, stream, dtype.value_or(banner.dtype));
  Array array = banner.has_coordinates ? reader.read_coordinates(notify) : reader.read_array();
  array.is_abridged = stream.is_abridged();
  return array;
}

void write_matrix_market(ConstView const& array, bool swapped, Sink const& sink) {
  DType const dtype = array.dtype();
  math::Type const type = *to_type(dtype);
  std::string_view const field = math::is_complex(type) ? "complex"
                                 : math::is_float(type) ? "real"
                                 : dtype == uint64      ? "unsigned-integer"
                                                        : "integer";
  sink(fmt::format("%%MatrixMarket matrix array {} general\n{} {}\n", field,
                   array.rank() > 0 ? array.shape()[0] : 1, array.rank() > 1 ? array.shape()[1] : 1));

  device::Buffer const by_columns(array.size() * dtype.size());
  copy(View(by_columns.data(), dtype, array.transposed().shape()), array.transposed());
  DType const part = to_dtype(math::part_type(type));
  write_numbers({by_columns.data(), part, {array.size(), dtype.size() / part.size()}}, {.swapped = swapped},
                sink);
}

}  // namespace transom::io

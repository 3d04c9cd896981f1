#include "io/table/numeric_table.hpp"

#include <algorithm>

#include "cpu/threads/thread_pool.hpp"
#include "io/numbers/cell_kinds.hpp"
#include "io/table/array_builder.hpp"
#include "io/table/dialect.hpp"
#include "io/table/labels.hpp"
#include "io/table/margins.hpp"
#include "io/table/rows.hpp"

namespace transom::io {
namespace {

class NumericTable {
 public:
  NumericTable(TextWindow& window, Survey const& survey, TextOptions const& options, Notify const& notify,
               Budget const& budget)
      : budget_(budget),
        found_(find_margins(survey, options)),
        skipped_(options.skip_columns.value_or(0)),
        lead_(skipped_ + (found_.margins.left ? 1 : 0)),
        reader_(window, survey.dialect, notify, budget.window_bytes),
        syntax_(survey.dialect.syntax),
        decimal_(options, syntax_),
        array_({options.dtype, survey.dialect.notation}, budget.spill) {}

  Array read() {
    bool is_in_header = found_.margins.top;
    for (std::span<Row const> rows; !(rows = budget_.next(reader_)).empty();) {
      if (is_in_header) {
        read_header(rows[0]);
        is_in_header = rows[0].is_unfinished;
        rows = rows.subspan(1);
      }
      array_.numbers.set_decimal_mark(decimal_.look_at(rows, lead_));
      reader_.read_ahead_during([&] { read_batch(rows); });
    }
    decimal_.finish();
    if (array_.count() == 0)
      malformed("it holds no numbers{}", lead_ > 0 ? fmt::format(" after column {}", lead_) : "");
    std::int64_t const columns = reader_.dialect().width - lead_;
    Array array = array_.finish({array_.count() / columns, columns});
    array.delimiter = syntax_.separator;
    array.labels = {found_.margins.left ? left_ : nullptr, found_.margins.top ? top_ : nullptr};
    array.looks_bare = found_.takes_numbers;
    array.is_abridged = reader_.dialect().is_abridged || skipped_ > 0;
    return array;
  }

 private:
  struct Slice {
    std::string labels;
    std::exception_ptr failure;
    Row const* last = nullptr;
  };

  static void add_label(std::string& labels, std::string_view cell, std::int64_t line) {
    if (contains(cell, '\0')) malformed("line {} holds a NUL byte, so this is not a text table", line);
    labels.append(trimmed(cell)).push_back('\0');
  }

  /// The numbers are to have most of the memory.
  void keep(Labels& labels, std::string_view cells) const {
    Spill const sooner = [this](std::int64_t bytes) {
      return budget_.spill ? budget_.spill(4 * bytes) : std::nullopt;
    };
    labels.cells.write(labels.cells.extend(std::ssize(cells), sooner), std::as_bytes(std::span(cells)));
  }

  void read_header(Row const& row) {
    std::string names;
    std::int64_t column = row.first_column;
    for (Cells cells(row.text, syntax_); auto const cell = cells.next(); ++column) {
      if (column >= lead_) add_label(names, *cell, row.line);
      if (column == skipped_ && found_.margins.left && !bare(*cell).empty()) left_->title = trimmed(*cell);
    }
    reader_.check(row, column);
    keep(*top_, names);
  }

  void read_row(Row const& row, Harvest& harvest, std::string& labels) const {
    NumberReader const& numbers = array_.numbers;
    Cells cells(row.text, syntax_);
    std::int64_t column = row.first_column;
    for (; column < lead_; ++column) {
      auto const cell = cells.next();
      if (!cell) break;
      if (column < skipped_) continue;
      if (found_.rests_on_names && is_number(bare(*cell), numbers.notation().decimal)) {
        malformed("line {}, column 1: '{}' is a number among labels; give --labels {} if it is a label too",
                  row.line, excerpt(bare(*cell)), found_.margins.top ? "both" : "left");
      }
      add_label(labels, *cell, row.line);
    }
    column += harvest.read(cells, INT64_MAX, numbers);
    reader_.check(row, harvest.fault == Fault::none ? column : count_cells(row.text, syntax_));
    if (harvest.fault == Fault::none) return;
    bool const may_be_margin =
        harvest.fault == Fault::not_a_number && (row.line == reader_.dialect().first_line || column == lead_);
    std::string_view const cell = bare(*cells.next());
    malformed("line {}, column {}: {}{}", row.line, column + 1, numbers.explain(harvest.fault, cell),
              may_be_margin && kind_of(cell, numbers.notation()) == CellKind::name
                  ? "; --labels, --skip-rows and --skip-columns say what is no data"
                  : "");
  }

  void read_batch(std::span<Row const> rows) {
    auto const parts = ArrayBuilder::cut(rows, budget_.piece_bytes);
    std::vector<Slice> slices(parts.size());
    for (std::size_t index = 0; index < parts.size(); ++index) array_.restart(index);
    cpu::parallel_for(std::ssize(parts), num_threads(), [&](std::int64_t index) {
      Slice slice;
      try {
        for (Row const& row : parts[index]) read_row(*(slice.last = &row), array_[index], slice.labels);
      } catch (Malformed const&) {
        slice.failure = std::current_exception();
      }
      slices[index] = std::move(slice);
    });
    for (std::size_t index = 0; index < parts.size(); ++index) {
      if (!slices[index].failure) continue;
      if (array_[index].fault != Fault::not_an_integer || !array_.numbers.can_widen())
        std::rethrow_exception(slices[index].failure);
      if (auto const problem = array_.widen()) malformed("line {}: {}", slices[index].last->line, *problem);
      return read_batch(rows);
    }
    array_.accept(parts.size());
    for (Slice const& slice : slices) keep(*left_, slice.labels);
  }

  Budget const& budget_;
  FoundMargins found_;
  std::int64_t skipped_;
  std::int64_t lead_;  ///< The columns before the numbers.
  RowReader reader_;
  Syntax syntax_;
  DecimalMark decimal_;
  ArrayBuilder array_;
  std::shared_ptr<Labels> left_ = std::make_shared<Labels>();
  std::shared_ptr<Labels> top_ = std::make_shared<Labels>();
};

}  // namespace

Array read_numeric_table(Source source, TextOptions const& options, Notify const& notify,
                         Budget const& budget) {
  TextWindow window(std::move(source));
  return NumericTable(window, survey_table(window, options), options, notify, budget).read();
}

}  // namespace transom::io

#include "tables/reader.hpp"

#include <algorithm>
#include <exception>

#include "cpu/thread_pool.hpp"
#include "io/dialect.hpp"
#include "io/separator.hpp"
#include "io/stream_layout.hpp"
#include "transom/threads.hpp"

namespace transom::tables {
namespace {

/// A band of this size stays in a core's cache.
constexpr std::size_t usual_band_bytes = std::size_t{512} << 10;
/// With fewer rows, a band's part of each column is too short to be moved quickly.
constexpr std::size_t least_band_rows = 32;

/// More threads than this would only wait for the one that reads.
std::size_t band_threads() { return std::min(num_threads(), 8); }

/// As it is typed in a shell.
std::string as_argument(char letter) {
  if (letter == '\t') return "tab";
  if (letter == ' ') return "blanks";
  return fmt::format("'{}'", letter);
}

char guess_separator(io::TextWindow& window, Options const& options, io::Notify const& notify,
                     std::size_t most_bytes) {
  auto const has_enough_lines = [&](std::string_view text) {
    char const line_end = io::contains(text, '\n') ? '\n' : '\r';
    std::size_t lines = 0;
    for (std::size_t at = 0, end = 0; lines < io::sample_lines; at = end + 1) {
      end = text.find(line_end, at);
      if (end == text.npos) return false;
      lines +=
          end - at > 1 && (options.comment.empty() || !text.substr(at).starts_with(options.comment)) ? 1 : 0;
    }
    return true;
  };
  std::string_view text = window.fill(2 * io::sample_bytes);
  while (!window.is_last() && text.size() < most_bytes && !has_enough_lines(text))
    text = window.fill(std::min(2 * text.size(), most_bytes));
  auto const [letter, rival] =
      io::detect_separator(text, options.extension, {options.comment, window.is_last()});
  if (rival) {
    notify(fmt::format(
        "taking {} as the separator, but {} fit too; choose with --delimiter {} or --delimiter {}",
        io::name_of_separator(letter), io::name_of_separator(*rival), as_argument(letter),
        as_argument(*rival)));
  }
  return letter;
}

/// A table that lacks the given separator is one column, which is seldom meant if it has a usual one.
void note_absent_separator(char given, std::string_view text, io::Notify const& notify) {
  text = text.substr(0, io::sample_bytes);
  std::string_view const first_cell = text.substr(0, text.find_first_of("\r\n\""));
  std::size_t const other = first_cell.find_first_of("\t,;");
  if (given == ' ' || other == first_cell.npos || io::contains(text, given)) return;
  notify(fmt::format("no --delimiter {} was found, so each line is one cell; the first has {}",
                     as_argument(given), io::name_of_separator(first_cell[other])));
}

bool has_empty_cell(Band const& band, Band::Cells row) {
  bool found = false;
  band.for_each_cell(row, [&](std::string_view cell, std::int64_t /*column*/) { found |= cell.empty(); });
  return found;
}

}  // namespace

Reader::Reader(io::Source source, Options const& options, io::Notify notify, std::size_t window_bytes)
    : window_(std::move(source)),
      options_(options),
      notify_(std::move(notify)),
      window_bytes_(window_bytes),
      syntax_(start()),
      finder_(window_, syntax_, options.comment, skipped_lines_),
      joints_(syntax_, options),
      keeps_blank_rows_(has_blank_rows()) {}

Syntax Reader::start() {
  while (skipped_lines_ < options_.skip_rows && skip_line(window_)) ++skipped_lines_;
  std::optional<char> separator = options_.delimiter;
  if (auto const declared =
          skipped_lines_ == 0 ? io::declared_delimiter(window_.peek_line()) : std::nullopt) {
    notify_(fmt::format("taking line 1, '{}', as Excel's name for the separator, and not as a row",
                        io::excerpt(window_.peek_line())));
    separator = separator.value_or(*declared);
    skipped_lines_ += skip_line(window_) ? 1 : 0;
  }
  while (!options_.comment.empty() && window_.fill(options_.comment.size()).starts_with(options_.comment))
    skipped_lines_ += skip_line(window_) ? 1 : 0;
  std::string_view const text = window_.fill(std::clamp(window_bytes_, io::sample_bytes, usual_band_bytes));
  if (window_.is_last() && skipped_lines_ == 0) io::suggest_layout(text, notify_);
  if (options_.delimiter) note_absent_separator(*options_.delimiter, text, notify_);
  constexpr std::size_t affordable_bytes = std::size_t{2} << 20;
  return Syntax::of(
      separator ? *separator
                : guess_separator(window_, options_, notify_, std::max(window_bytes_, affordable_bytes)),
      options_);
}

std::size_t Reader::advance() {
  do {
    std::size_t const wanted = band_threads() * std::max(usual_band_bytes, least_band_rows * longest_row_);
    batch_ = &finder_.next(std::min(wanted, window_bytes_), window_bytes_);
    if (batch_->rows.empty()) {
      if (row_count_ == 1 && first_row_has_empty_cell_)
        notify_("the result is one column, so its empty cells are blank lines, which many readers skip");
      return 0;
    }
    choose_rows();
  } while (rows_.empty());
  std::size_t const bytes = rows_.back().text.end() - rows_.front().text.begin();
  band_count_ =
      std::clamp<std::size_t>(8 * bytes / usual_band_bytes, 1, std::min(band_threads(), rows_.size()));
  bands_.resize(std::max(bands_.size(), band_count_));
  return band_count_;
}

/// A blank line is a row only if it can be filled, or in a single column, where it is an empty cell.
bool Reader::has_blank_rows() {
  if (options_.fill) return true;
  return syntax_.separator != ' ' && !options_.row_names && !finder_.starts_with_several_cells();
}

void Reader::choose_rows() {
  rows_.clear();
  auto const is_blank = [&](Row const& row) { return !batch_->is_part() && syntax_.is_blank_row(row.text); };
  for (Row const& row : batch_->rows) {
    if (!keeps_blank_rows_ && is_blank(row)) {
      if (skipped_blank_line_ == 0 && (row_count_ > 0 || !rows_.empty())) skipped_blank_line_ = row.line;
      continue;
    }
    if (skipped_blank_line_ != 0 && !std::exchange(has_noted_blank_line_, true)) {
      notify_(fmt::format("skipping blank lines between rows, from line {}; --fill TEXT makes rows of them",
                          skipped_blank_line_));
    }
    rows_.push_back(row);
    longest_row_ = std::max(longest_row_, row.text.size());
  }
}

void Reader::for_each_band(std::function<void(Band const&, std::size_t)> const& work) {
  bool const is_top = row_count_ == 0 && !batch_->continues_row;
  std::optional<std::string_view> corner;
  if (is_top && options_.row_names)
    corner = options_.output_separator.value_or(syntax_.separator) == ' ' ? R"("")" : "";
  for (std::size_t at = 0; !batch_->is_part() && at < rows_.size() && wants_top(); ++at) {
    top_.push_back(length_of(rows_[at], syntax_));
    top_.back().cells += corner && at == 0 ? 1 : 0;
  }
  // The first fault in the file is reported, whichever thread is quickest.
  std::vector<std::exception_ptr> failures(band_count_);
  cpu::parallel_for(std::ssize(failures), std::ssize(failures), [&](std::int64_t index) {
    auto const [begin, end] = cpu::part_of(std::ssize(rows_), index, std::ssize(failures));
    std::span<Row const> const rows(&rows_[begin], end - begin);
    try {
      bands_[index].cut(rows, syntax_, index == 0 ? corner : std::nullopt);
      if (!batch_->is_part()) check_lengths(bands_[index], rows);
      joints_.inspect(bands_[index], rows, batch_->continues_row);
      work(bands_[index], index);
    } catch (...) {
      failures[index] = std::current_exception();
    }
  });
  for (std::exception_ptr const& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
  if (row_count_ == 0) first_row_has_empty_cell_ |= has_empty_cell(bands_[0], bands_[0].rows[0]);
  if (batch_->is_part()) return count_part();
  row_count_ += std::ssize(rows_);
  for (Band const& band : std::span(bands_).first(band_count_))
    columns_ = std::max(columns_, std::ranges::max(band.rows, {}, &Band::Cells::count).count);
}

bool Reader::wants_top() const {
  constexpr std::size_t enough_rows = 12;
  return !options_.fill && top_.size() < enough_rows;
}

void Reader::check_lengths(Band const& band, std::span<Row const> rows) const {
  if (options_.fill) return;
  auto const odd =
      std::ranges::find_if(band.rows, [&](Band::Cells row) { return row.count != top_[0].cells; });
  if (odd != band.rows.end())
    fail_ragged(top_, length_of(rows[odd - band.rows.begin()], syntax_), syntax_, options_);
}

void Reader::count_part() {
  if (!batch_->continues_row) in_parts_ = {rows_[0].line, 0};
  in_parts_.cells += bands_[0].rows[0].count;
  if (!batch_->ends_row || (in_parts_.cells == 0 && !options_.fill)) return;
  ++row_count_;
  if (wants_top()) top_.push_back(in_parts_);
  if (!options_.fill && in_parts_.cells != top_[0].cells) fail_ragged(top_, in_parts_, syntax_, options_);
  columns_ = std::max(columns_, in_parts_.cells);
}

}  // namespace transom::tables

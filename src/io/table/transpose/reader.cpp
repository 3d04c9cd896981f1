#include "io/table/transpose/reader.hpp"

#include <algorithm>

#include "cpu/threads/thread_pool.hpp"
#include "io/table/survey.hpp"
#include "transom/threads.hpp"

namespace transom::tables {
namespace {

/// A band of this size stays in a core's cache.
constexpr std::size_t usual_band_bytes = std::size_t{512} << 10;
/// With fewer rows, a band's part of each column is too short to be moved quickly.
constexpr std::size_t least_band_rows = 32;

/// More threads than this would only wait for the one that reads.
std::size_t band_threads() { return std::min(num_threads(), 8); }

}  // namespace

Reader::Reader(io::Source source, Options const& options, io::Notify const& notify, std::size_t window_bytes)
    : window_(std::move(source)) {
  io::Survey const survey = io::survey_table(window_, options.text);
  io::Syntax const syntax = survey.dialect.syntax;
  auto const any_row_has = [&](char letter) {
    return std::ranges::any_of(survey.rows,
                               [&](io::SampleRow const& row) { return io::contains(row.text, letter); });
  };
  bool const has_only_tabs =
      syntax.splits_words && any_row_has('\t') && !any_row_has(' ') && !any_row_has('"');
  char const separator = options.output_separator.value_or(has_only_tabs ? '\t' : syntax.separator);
  joint_ = {separator};
  if (separator == syntax.separator && syntax.padding != 0) joint_ += syntax.padding;
  if (options.output_separator && separator != syntax.separator) new_separator_ = separator;
  if (options.text.fill) io::append_cell(fill_, *options.text.fill, separator);
  reader_.emplace(window_, survey.dialect, notify, window_bytes, true);
}

std::size_t Reader::advance() {
  rows_ = reader_->next(band_threads() * usual_band_bytes, band_threads() * least_band_rows);
  if (rows_.empty()) return 0;
  std::size_t bytes = 0;
  for (io::Row const& row : rows_) bytes += row.text.size();
  band_count_ =
      std::clamp<std::size_t>(8 * bytes / usual_band_bytes, 1, std::min(band_threads(), rows_.size()));
  bands_.resize(std::max(bands_.size(), band_count_));
  return band_count_;
}

void Reader::for_each_band(std::function<void(Band const&, std::size_t)> const& work) {
  // The first fault in the file is reported, whichever thread is quickest.
  std::vector<std::exception_ptr> failures(band_count_);
  auto const take = [&](std::int64_t index) {
    auto const [begin, end] = cpu::part_of(std::ssize(rows_), index, std::ssize(failures));
    Band& band = bands_[index];
    try {
      band.cut(rows_.subspan(begin, end - begin), reader_->dialect().syntax, new_separator_);
      for (std::int64_t row = begin; row < end; ++row)
        reader_->check(rows_[row], band.rows[row - begin].count);
      work(band, index);
    } catch (...) {
      failures[index] = std::current_exception();
    }
  };
  reader_->read_ahead_during([&] { cpu::parallel_for(std::ssize(failures), num_threads(), take); });
  for (std::exception_ptr const& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
  if (!rows_[0].is_unfinished) row_count_ += std::ssize(rows_);
  for (Band const& band : std::span(bands_).first(band_count_))
    columns_ = std::max(columns_,
                        rows_[0].first_column + std::ranges::max(band.rows, {}, &Band::Cells::count).count);
}

}  // namespace transom::tables

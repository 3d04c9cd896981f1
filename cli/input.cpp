#include "input.hpp"

#include "console.hpp"
#include "io/encoding.hpp"
#include "io/lines.hpp"
#include "io/matrix_market.hpp"
#include "io/numeric_table.hpp"
#include "os/fail.hpp"
#include "text_arguments.hpp"

namespace transom::cli {

Input::Input(std::string const& path)
    : file_(std::make_unique<os::InputFile>(path)),
      name_(file_->name()),
      extension_(io::extension_of(path)) {}

template <class Parse>
auto Input::read(Job& job, Parse const& parse) {
  try {
    return timed(job.seconds().read, parse);
  } catch (io::Malformed const& error) {
    fail(error.code(), "cannot read {}: {}", name(), error.what());
  }
}

io::Notify Input::notes() const {
  return [this](std::string const& remark) { note(name() + ": " + remark); };
}

io::Source Input::source() {
  return [this](std::span<char> to) {
    std::size_t const count = file_->take(to);
    look_for_comments({to.data(), count});
    return count;
  };
}

void Input::look_for_comments(std::string_view text) {
  if (!is_replaced_) return;
  char const mark = is_text() ? '#' : '%';
  for (std::size_t at = 0; (at = text.find(mark, at)) != text.npos;) {
    // SciPy writes a comment with nothing in it.
    ++at;
    if (at == text.size() || !io::is_line_break(text[at])) ++comment_marks_;
  }
}

void Input::refuse_loss(io::Array const& array) const {
  std::int64_t const marks_in_banner = is_text() ? 0 : 2;
  if (!is_replaced_ || (!array.had_margins && comment_marks_ <= marks_in_banner)) return;
  fail(ErrorCode::io_failure, "{} has {}, which replacing it would lose; use another -o", name(),
       array.had_margins ? "a title, a header or labels" : "comments");
}

io::Format Input::identify(Job& job) {
  read(job, [&] {
    std::string_view const prefix = file_->first(io::format_prefix_bytes);
    format_ = io::detect_format(prefix);
    bool const should_be_npy = extension_ == io::Extension::npy ||
                               (prefix.empty() && job.output().extension() == io::Extension::npy);
    if (should_be_npy && format_ != io::Format::npy) {
      io::malformed("{}", prefix.empty() ? "it is empty" : "it lacks the .npy magic string");
    }
  });
  is_replaced_ = job.add_input(file_->descriptor(), format_);
  return format_;
}

io::NpyArray Input::read_npy(Job& job) {
  io::NpyArray array = read(job, [&] { return io::read_npy(*file_); });
  if (array.trailing_bytes == 0) return array;
  // NumPy ignores what follows the first array, and so can Transom unless that would destroy it.
  std::string const finding =
      fmt::format("{} holds {} bytes more than its header describes", name(), array.trailing_bytes);
  if (is_replaced_) fail(ErrorCode::io_failure, "{}, which replacing it would lose; use another -o", finding);
  note(finding + "; only the first array is read");
  return array;
}

void Input::load(Job& job) {
  read(job, [&] { file_->load(); });
}

std::string_view Input::whole_table() {
  std::string_view const text = file_->all();
  file_->load();
  return text;
}

io::Table Input::read_cells(Job& job, std::optional<char> delimiter) {
  return read(job, [&] {
    std::string_view const text = whole_table();
    if (io::encoding_of(text) != io::Encoding::bytes) {
      io::malformed("it is UTF-16 text; convert it with iconv -f UTF-16 -t UTF-8");
    }
    io::suggest_layout(text, notes());
    return io::parse_table(text, delimiter ? *delimiter : guess_separator(text, extension_));
  });
}

io::Array Input::read_numbers(Job& job, io::TextOptions const& options) {
  io::Array array = read(job, [&] {
    if (format_ == io::Format::matrix_market) return io::read_matrix_market(source(), options.dtype, notes());
    // Its sizes and its coordinates would pass for rows of a table.
    if (extension_ == io::Extension::mtx) io::malformed("it lacks the %%MatrixMarket banner");
    std::string_view const text = whole_table();
    look_for_comments(text);
    return io::read_numeric_table(text, extension_, options, notes());
  });
  refuse_loss(array);
  file_.reset();
  return array;
}

std::vector<io::NamedValue> Input::read_stream(Job& job, io::StreamLayout const& layout,
                                               io::TextOptions const& options) {
  if (format_ != io::Format::text) {
    throw UsageError(fmt::format("--read is for a stream of numbers, but {} is a {} file", name(),
                                 format_ == io::Format::npy ? ".npy" : "Matrix Market"));
  }
  auto values = read(job, [&] { return io::read_stream(source(), layout, options, notes()); });
  for (io::NamedValue const& named : values) {
    if (auto const* const array = std::get_if<io::Array>(&named.value)) refuse_loss(*array);
  }
  file_.reset();
  return values;
}

}  // namespace transom::cli

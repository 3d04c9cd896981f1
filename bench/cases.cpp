#include "bench/cases.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <memory>
#include <set>
#include <system_error>

#include "core/dtype_names.hpp"
#include "os/fail.hpp"

namespace transom::bench {
namespace {

constexpr std::string_view builtin_table =
#include "permute_tsv.inc"
    ;

constexpr std::string_view heading = "suite\tname\tdtype\tshape\taxes";
constexpr std::size_t max_file_bytes = std::size_t{16} << 20;

/// Views refuse null data, even those that are only asked for their shape.
constexpr std::byte no_data{};

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t begin = 0; begin <= text.size();) {
    std::size_t const end = std::min(text.find(separator, begin), text.size());
    parts.push_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return parts;
}

Dims parse_dims(std::string_view text) {
  Dims dims;
  for (std::string_view const part : split(text, ',')) {
    std::int64_t value = 0;
    auto const [end, error] = std::from_chars(part.data(), part.data() + part.size(), value);
    if (error != std::errc{} || end != part.data() + part.size()) {
      fail(ErrorCode::io_failure, "'{}' is not a list of integers", text);
    }
    dims.push_back(value);
  }
  return dims;
}

Case parse_case(std::string_view line) {
  auto const cells = split(line, '\t');
  if (cells.size() != 5) fail(ErrorCode::io_failure, "expected 5 cells between tabs, found {}", cells.size());
  auto const dtype = parse_dtype(cells[2]);
  if (!dtype) fail(ErrorCode::io_failure, "there is no dtype '{}'", cells[2]);
  Case result{std::string(cells[0]), std::string(cells[1]), *dtype, parse_dims(cells[3]),
              parse_dims(cells[4])};
  if (result.bytes() == 0) fail(ErrorCode::io_failure, "an empty array cannot be timed");
  return result;
}

}  // namespace

std::size_t Case::bytes() const { return static_cast<std::size_t>(in_view(&no_data).size()) * dtype.size(); }

ConstView Case::in_view(void const* data, Device device) const {
  return ConstView(data, dtype, shape, device).transposed(axes);
}

View Case::out_view(void* data, Device device) const {
  return {data, dtype, in_view(&no_data).shape(), device};
}

std::vector<Case> parse_cases(std::string_view text, std::string_view source) {
  std::vector<Case> cases;
  std::set<std::string> names;
  std::size_t number = 0;
  for (std::string_view line : split(text, '\n')) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    try {
      if (++number == 1) {
        if (line == heading) continue;
        fail(ErrorCode::io_failure, "expected the headings suite, name, dtype, shape and axes, between tabs");
      }
      if (line.empty()) continue;
      cases.push_back(parse_case(line));
      if (!names.insert(cases.back().name).second) {
        fail(ErrorCode::io_failure, "an earlier case is also named '{}'", cases.back().name);
      }
    } catch (Error const& error) {
      fail(ErrorCode::io_failure, "{}, line {}: {}", source, number, error.what());
    }
  }
  if (cases.empty()) fail(ErrorCode::io_failure, "{} has no cases", source);
  return cases;
}

std::vector<Case> read_cases(std::filesystem::path const& file) {
  auto const close = [](std::FILE* open) { std::fclose(open); };
  std::unique_ptr<std::FILE, decltype(close)> const stream(std::fopen(file.c_str(), "rb"));
  std::string text;
  std::array<char, 4096> block{};
  while (stream && std::feof(stream.get()) == 0 && std::ferror(stream.get()) == 0) {
    text.append(block.data(), std::fread(block.data(), 1, block.size(), stream.get()));
    if (text.size() > max_file_bytes) {
      fail(ErrorCode::io_failure, "{} is over {} MiB, too large for a table of cases", file.string(),
           max_file_bytes >> 20);
    }
  }
  if (!stream || std::ferror(stream.get()) != 0) {
    fail(ErrorCode::io_failure, "cannot read {}: {}", file.string(), std::generic_category().message(errno));
  }
  return parse_cases(text, file.string());
}

std::vector<Case> builtin_cases() { return parse_cases(builtin_table, "permute.tsv"); }

std::vector<Case> cases_of_suite(std::vector<Case> cases, std::string_view suite) {
  std::set<std::string> suites;
  for (Case const& item : cases) suites.insert(item.suite);
  std::erase_if(cases, [&](Case const& item) { return item.suite != suite; });
  if (cases.empty()) {
    fail(ErrorCode::invalid_argument, "there is no suite '{}'; the suites are {}", suite,
         fmt::join(suites, ", "));
  }
  return cases;
}

}  // namespace transom::bench

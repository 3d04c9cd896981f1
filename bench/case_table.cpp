#include "bench/case_table.hpp"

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

#include "core/dtypes.hpp"
#include "cpu/matmul/route.hpp"
#include "math/value.hpp"
#include "os/fail.hpp"

namespace transom::bench {
namespace {

constexpr std::string_view permutation_table =
#include "permute.tsv.inc"
    ;
constexpr std::string_view in_place_table =
#include "inplace.tsv.inc"
    ;
constexpr std::string_view expression_table =
#include "expressions.tsv.inc"
    ;
constexpr std::string_view cpu_matmul_table =
#include "matmul-cpu.tsv.inc"
    ;
constexpr std::string_view gpu_matmul_table =
#include "matmul-gpu.tsv.inc"
    ;

constexpr std::string_view permutation_heading = "suite\tname\tdtype\tshape\taxes";
constexpr std::string_view expression_heading = "suite\tname\texpression\toperands";
constexpr std::string_view matmul_heading = "suite\tname\ta\tb\tresult\tvalues";
constexpr std::size_t max_file_bytes = std::size_t{16} << 20;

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

DType known_dtype(std::string_view name) {
  auto const dtype = parse_dtype(name);
  if (!dtype) fail(ErrorCode::io_failure, "there is no dtype '{}'", name);
  return *dtype;
}

std::vector<std::string_view> split_cells(std::string_view line, std::size_t count) {
  auto cells = split(line, '\t');
  if (cells.size() != count) {
    fail(ErrorCode::io_failure, "expected {} cells between tabs, found {}", count, cells.size());
  }
  return cells;
}

Case parse_permutation(std::string_view line) {
  auto const cells = split_cells(line, 5);
  Case result{std::string(cells[0]), std::string(cells[1]), known_dtype(cells[2]), parse_dims(cells[3]),
              parse_dims(cells[4])};
  if (result.bytes() == 0) fail(ErrorCode::io_failure, "an empty array cannot be timed");
  return result;
}

/// Empty unless it has the form of "float32[64,48]".
std::optional<ExpressionCase::Array> parse_array(std::string_view name, std::string_view text) {
  std::size_t const bracket = text.find('[');
  if (bracket == std::string_view::npos || !text.ends_with(']')) return std::nullopt;
  std::string_view const shape = text.substr(bracket + 1, text.size() - bracket - 2);
  return {
      {std::string(name), known_dtype(text.substr(0, bracket)), shape.empty() ? Dims() : parse_dims(shape)}};
}

ExpressionCase::Array parse_operand(std::string_view text) {
  std::size_t const equals = text.find('=');
  if (equals != std::string_view::npos) {
    if (auto array = parse_array(text.substr(0, equals), text.substr(equals + 1))) return *array;
  }
  fail(ErrorCode::io_failure, "expected an operand such as A=float32[64,48], found '{}'", text);
}

ExpressionCase parse_expression(std::string_view line) {
  auto const cells = split_cells(line, 4);
  std::vector<ExpressionCase::Array> operands;
  for (std::string_view const text : split(cells[3], ' ')) {
    if (!text.empty()) operands.push_back(parse_operand(text));
  }
  if (operands.empty()) fail(ErrorCode::io_failure, "a case needs at least one operand");
  return {std::string(cells[0]), std::string(cells[1]), cells[2], std::move(operands)};
}

std::optional<std::uint64_t> parse_largest(std::string_view text, DType dtype) {
  if (text == "all") return std::nullopt;
  math::Type const type = to_type(dtype).value_or(math::Type::boolean);
  std::uint64_t largest = 0;
  auto const [end, error] = std::from_chars(text.data(), text.data() + text.size(), largest);
  bool const is_number = error == std::errc{} && end == text.data() + text.size();
  if (!is_number || !math::is_integer(type) || largest >> std::min(cpu::bits_of_type(type), 63) != 0) {
    fail(ErrorCode::io_failure, "the values are 'all' or a bound on integers, and '{}' is neither for {}",
         text, to_string(dtype));
  }
  return largest;
}

MatmulCase::Factor parse_factor(std::string_view name, std::string_view text, std::string_view values) {
  bool const transposed = text.ends_with(".T");
  auto array = parse_array(name, text.substr(0, text.size() - (transposed ? 2 : 0)));
  if (!array)
    fail(ErrorCode::io_failure, "expected an operand such as int8[64,48] or int8[48,64].T, found '{}'", text);
  array->largest = parse_largest(values, array->dtype);
  return {*array, transposed};
}

MatmulCase parse_matmul(std::string_view line) {
  auto const cells = split_cells(line, 6);
  return {std::string(cells[0]), std::string(cells[1]), parse_factor("A", cells[2], cells[5]),
          parse_factor("B", cells[3], cells[5]), known_dtype(cells[4])};
}

/// Skips the heading.
template <class Kind>
std::vector<Kind> parse_lines(std::vector<std::string_view> const& lines, Kind (*parse)(std::string_view),
                              std::string_view source) {
  std::vector<Kind> cases;
  std::set<std::string> names;
  for (std::size_t index = 1; index < lines.size(); ++index) {
    if (lines[index].empty()) continue;
    try {
      cases.push_back(parse(lines[index]));
      if (!names.insert(cases.back().name).second) {
        fail(ErrorCode::io_failure, "an earlier case is also named '{}'", cases.back().name);
      }
    } catch (Error const& error) {
      fail(ErrorCode::io_failure, "{}, line {}: {}", source, index + 1, error.what());
    }
  }
  if (cases.empty()) fail(ErrorCode::io_failure, "{} has no cases", source);
  return cases;
}

}  // namespace

CaseTable parse_cases(std::string_view text, std::string_view source) {
  std::vector<std::string_view> lines = split(text, '\n');
  for (std::string_view& line : lines) {
    if (line.ends_with('\r')) line.remove_suffix(1);
  }
  if (lines[0] == permutation_heading) return parse_lines(lines, parse_permutation, source);
  if (lines[0] == expression_heading) return parse_lines(lines, parse_expression, source);
  if (lines[0] == matmul_heading) return parse_lines(lines, parse_matmul, source);
  fail(ErrorCode::io_failure,
       "{}, line 1: expected the headings suite, name, dtype, shape and axes, or suite, name, expression and "
       "operands, or suite, name, a, b, result and values, between tabs",
       source);
}

CaseTable read_cases(std::filesystem::path const& file) {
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

CaseTable builtin_permutations() { return parse_cases(permutation_table, "permute.tsv"); }

CaseTable builtin_in_place() { return parse_cases(in_place_table, "inplace.tsv"); }

CaseTable builtin_expressions() { return parse_cases(expression_table, "expressions.tsv"); }

CaseTable builtin_matmuls(bool for_gpu) {
  return for_gpu ? parse_cases(gpu_matmul_table, "matmul-gpu.tsv")
                 : parse_cases(cpu_matmul_table, "matmul-cpu.tsv");
}

CaseTable cases_of_suite(std::vector<CaseTable> tables, std::string_view suite) {
  std::set<std::string> suites;
  auto const narrow = [&](auto& cases) {
    for (auto const& item : cases) suites.insert(item.suite);
    std::erase_if(cases, [&](auto const& item) { return item.suite != suite; });
    return !cases.empty();
  };
  for (CaseTable& table : tables) {
    if (std::visit(narrow, table)) return std::move(table);
  }
  fail(ErrorCode::invalid_argument, "there is no suite '{}'; the suites are {}", suite,
       fmt::join(suites, ", "));
}

}  // namespace transom::bench

// A table whose cells stay text is refused, or else written with all its digits.
#include <algorithm>
#include <array>
#include <string>

#include "fuzzer.hpp"
#include "io/lines.hpp"
#include "io/separator.hpp"
#include "io/stream_layout.hpp"
#include "io/table.hpp"

void transom::fuzz::test(std::string_view input) {
  io::detect_format(input);
  io::suggest_layout(input, [](std::string const&) {});
  auto const extension =
      std::array{io::Extension::other, io::Extension::csv, io::Extension::tsv}[input.size() % 3];
  std::string written;
  io::write_table(io::parse_table(input, io::detect_separator(input, extension).letter),
                  [&](std::string_view block) { written += block; });
  require(std::ranges::count_if(written, io::is_digit) == std::ranges::count_if(input, io::is_digit),
          "no digit is lost");
}

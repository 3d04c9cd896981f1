// A table whose cells stay text is refused, or else transposed the same in any memory, and with all its
// digits unless something is said to be left out.
#include <algorithm>
#include <filesystem>
#include <string>

#include "io/table/transpose/transpose.hpp"
#include "text_input.hpp"

void transom::fuzz::cells(std::string_view input) {
  tables::Options options{take_options(input)};
  if (take_choice(input, 2) != 0) options.text.fill = "x";
  bool is_abridged = false;
  auto const transposed = [&](std::int64_t memory) {
    std::string written;
    is_abridged = tables::transpose(
                      io::source_of(input), options, {memory, std::filesystem::temp_directory_path()},
                      [](std::string const&) {}, [&](std::string_view block) { written += block; })
                      .is_abridged;
    return written;
  };
  std::string const written = transposed(1 << 20);
  io::TextWindow decoded(io::source_of(input));
  require(is_abridged || std::ranges::count_if(written, io::is_digit) ==
                             std::ranges::count_if(decoded.fill(2 * input.size()).bytes, io::is_digit),
          "no digit is lost");
  try {
    require(transposed(1 << 10) == written, "the result does not depend on the memory");
  } catch (Error const& error) {
    require(false, error.what());
  }
}

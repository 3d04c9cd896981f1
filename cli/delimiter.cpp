#include "delimiter.hpp"

#include <fmt/core.h>

#include <string>

#include "console.hpp"
#include "io/separator.hpp"
#include "shared_options.hpp"

namespace transom::cli {
namespace {

/// As it is typed in a shell.
std::string as_argument(char letter) {
  if (letter == '\t') return "tab";
  if (letter == ' ') return "blanks";
  return fmt::format("'{}'", letter);
}

}  // namespace

char parse_delimiter(std::string_view text) {
  if (text == "tab") return '\t';
  if (text == "blanks") return ' ';
  if (text.size() != 1 || static_cast<unsigned char>(text[0]) > '\x7f') {
    throw UsageError(fmt::format("--delimiter: '{}' is not one ASCII character, tab or blanks", text));
  }
  if (text.find_first_of("\"\r\n") != text.npos) {
    throw UsageError("--delimiter: a double quote or a line end cannot separate cells");
  }
  return text[0];
}

char guess_delimiter(std::string_view table, io::Extension extension) {
  auto const [letter, rival] = io::detect_separator(table, extension);
  if (rival) {
    note(fmt::format(
        "taking {} as the separator, but {} fit too; choose with --delimiter {} or --delimiter {}",
        io::name_of_separator(letter), io::name_of_separator(*rival), as_argument(letter),
        as_argument(*rival)));
  }
  return letter;
}

}  // namespace transom::cli

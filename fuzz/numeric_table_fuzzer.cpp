// A table of numbers is refused, or else reads back the same from what the command would print for it.
#include "io/number_text.hpp"
#include "io/numeric_table.hpp"
#include "text_input.hpp"

void transom::fuzz::test(std::string_view input) {
  auto const extension =
      std::array{io::Extension::other, io::Extension::csv, io::Extension::tsv}[take_choice(input, 3)];
  io::TextOptions const options = take_options(input);
  read_in_any_pieces([&](io::Notify const& notify, std::size_t piece_bytes) {
    io::Array const table = io::read_numeric_table(input, extension, options, notify, piece_bytes);
    std::string printed;
    io::write_numbers(table.view, {}, [&](std::string_view block) { printed += block; });
    try {
      io::Array const again =
          io::read_numeric_table(printed, io::Extension::other, {.dtype = table.view.dtype()}, notify);
      require(fingerprint(again) == fingerprint(table), "what is printed reads back to the same bits");
    } catch (Error const& error) {
      require(false, error.what());
    }
    return fingerprint(table);
  });
}

// A table of numbers is refused, or else has the shape that it has as text, and reads back the same from what
// the command would print for it.
#include "io/table/numeric_table.hpp"

#include "io/numbers/number_text.hpp"
#include "io/table/transpose/references.hpp"
#include "text_input.hpp"

void transom::fuzz::numeric_table(std::string_view input) {
  io::TextOptions const options = take_options(input);
  read_in_any_pieces([&](io::Notify const& notify, std::size_t piece_bytes) {
    io::Array const table = io::read_numeric_table(io::source_of(input), options, notify, {piece_bytes});
    auto const print = [](io::Array const& array) {
      std::string text;
      io::write_numbers(array.view, {}, [&](std::string_view block) { text += block; });
      return text;
    };
    std::string const printed = print(table);
    // Text refuses a NUL even in a cell that is no part of the numbers.
    if (io::contains(input, '\0')) return fingerprint(table);
    try {
      tables::Table const text = tables::read_table(io::source_of(input), {options}, notify);
      std::int64_t const lead = options.skip_columns.value_or(0) + (table.labels[0] ? 1 : 0);
      require(table.view.shape() == Dims{text.rows - (table.labels[1] ? 1 : 0), text.columns - lead},
              "it has one shape");
      io::Array const again =
          io::read_numeric_table(io::source_of(printed), {.dtype = table.view.dtype()}, notify);
      require(print(again) == printed, "what is printed reads back the same");
    } catch (Error const& error) {
      require(false, error.what());
    }
    return fingerprint(table);
  });
}

// A Matrix Market file, read as any dtype.
#include "io/mtx/matrix_market.hpp"
#include "text_input.hpp"

void transom::fuzz::matrix_market(std::string_view input) {
  auto const dtype = take_options(input).dtype;
  read_in_any_pieces([&](io::Notify const& notify, std::size_t piece_bytes) {
    return fingerprint(io::read_matrix_market(io::source_of(input), dtype, notify, piece_bytes));
  });
}

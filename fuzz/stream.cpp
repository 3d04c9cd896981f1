// The layout of --read, which is what comes before an @ if there is one, and its stream.
#include "io/table/described_stream.hpp"

#include "text_input.hpp"

void transom::fuzz::stream(std::string_view input) {
  io::TextOptions const options = take_options(input);
  std::size_t const at = input.find('@');
  auto const layout = io::parse_stream_layout(at == input.npos ? "m n A[m,n] B[n,m]" : input.substr(0, at));
  std::string_view const stream = input.substr(at + 1);
  read_in_any_pieces([&](io::Notify const& notify, std::size_t piece_bytes) {
    std::string arrays;
    for (auto const& [name, value] :
         io::read_stream(io::source_of(stream), layout, options, notify, {piece_bytes})) {
      if (auto const* const array = std::get_if<io::Array>(&value)) arrays += fingerprint(*array);
    }
    return arrays;
  });
}

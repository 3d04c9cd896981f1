// A .npy header is refused, or else survives being written and read again.
#include "io/npy/npy.hpp"
#include "targets.hpp"

void transom::fuzz::npy(std::string_view input) {
  io::NpyHeader const header = io::parse_npy_header(input);
  io::bytes_of(header.shape, header.element.dtype.size());
  std::string const written = io::format_npy_header(header.element, header.shape);
  try {
    io::NpyHeader const again = io::parse_npy_header(written);
    require(again.shape == header.shape && again.element.dtype == header.element.dtype &&
                again.element.descr == header.element.descr,
            "a header reads back the same");
  } catch (Error const& error) {
    require(false, error.what());
  }
}

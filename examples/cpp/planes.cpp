// Splits an image of interleaved red, green and blue bytes into three planes.
#include <cstdint>
#include <iostream>
#include <vector>

#include <transom/transom.hpp>

int main() {
  int const height = 2;
  int const width = 2;
  std::vector<std::uint8_t> const pixels = {10, 20, 30, 11, 21, 31, 12, 22, 32, 13, 23, 33};
  std::vector<std::uint8_t> planes(pixels.size());

  try {
    // Permuting a view moves nothing. The copy does the work.
    auto const image = transom::view(pixels.data(), {height, width, 3});
    transom::copy(transom::view(planes.data(), {3, height, width}), image.transposed({2, 0, 1}));
  } catch (transom::Error const& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }

  int const plane_size = height * width;
  for (int at = 0; at < 3 * plane_size; ++at) {
    std::cout << int{planes[at]} << ((at + 1) % plane_size == 0 ? '\n' : ' ');
  }
}

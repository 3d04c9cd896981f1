// The device source, carried inside the library as text: every header in src/math, and every .cuh in src/gpu.
// embed_headers.cmake writes the definitions.
#pragma once

#include <string_view>
#include <vector>

namespace transom::gpu {

struct EmbeddedHeader {
  char const* name;  ///< As it is included, such as "gpu/tile/tile.cuh".
  char const* text;
};

std::vector<EmbeddedHeader> embedded_headers();

/// The SHA-256 of all their names and text.
std::string_view embedded_headers_digest();

}  // namespace transom::gpu

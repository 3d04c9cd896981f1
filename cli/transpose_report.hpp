// What `transom transpose` says about its work under `--time` and `--json`.
#pragma once

#include <cstdint>
#include <string>

#include "timings.hpp"
#include "transom/device.hpp"
#include "transom/dims.hpp"

namespace transom::cli {

struct TransposeReport {
  Device device;
  Dims input_shape = {};
  Dims output_shape = {};
  /// A dtype's name, or "text". It needs no escaping.
  std::string element = {};
  /// The size of the array that was transposed: for a table, that of its references to cells.
  std::int64_t bytes = 0;
  bool verified = false;
  Timings seconds = {};
};

std::string as_text(TransposeReport const& report);
std::string as_json(TransposeReport const& report);

}  // namespace transom::cli

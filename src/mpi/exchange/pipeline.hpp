// One run of an exchange: packing, sending, receiving and unpacking, each while the others go on.
#pragma once

#include <exception>

#include "mpi/exchange/layout.hpp"
#include "mpi/exchange/staging.hpp"
#include "mpi/exchange/transport.hpp"

namespace transom::exchange {

/// A rank's block, as a view in the array's own axes.
struct HeldBlock {
  View view;
  Dims begin;
};

struct Pipeline {
  Transport& transport;
  Routes const& routes;
  Dims const& axes;
  HeldBlock out;
  HeldBlock in;
  Staging& staging;
  std::int64_t message_bytes;
  Copier copier;

  /// If a copy fails, its messages are still sent and received, so that no other rank is left waiting.
  /// Returns the first such failure.
  [[nodiscard]] std::exception_ptr run() const;
};

}  // namespace transom::exchange

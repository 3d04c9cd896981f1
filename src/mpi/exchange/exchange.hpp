// A permutation of an array that several processes hold in blocks. `mpi::Plan` and Python's are this, over a
// transport of their own. Every rank makes each call, and if one throws then all throw the same.
#pragma once

#include <memory>
#include <string>

#include "mpi/exchange/layout.hpp"
#include "mpi/exchange/store_choice.hpp"
#include "mpi/exchange/transport.hpp"
#include "transom/options.hpp"

namespace transom::exchange {

class Staging;

struct Arrays {
  View out;
  ConstView in;
  Options options;
  /// What the ranks must agree on, if the dtype does not say it all: two opaque types can have one size.
  std::string type_name = {};
};

/// Arguments come from a function, so that an error in making them is every rank's error too.
class TRANSOM_PRIVATE_API Exchange {
 public:
  /// The transport outlives it.
  Exchange(Transport& transport, std::function<Layout()> const& layout);
  ~Exchange();
  Exchange(Exchange const&) = delete;
  Exchange& operator=(Exchange const&) = delete;

  /// Returns when this rank's output is complete, on a GPU too.
  void run(std::function<Arrays()> const& arrays);

 private:
  /// How messages travel. The ranks take the first that any of them needs.
  enum class Way : std::uint8_t { with_gpus, copied, shared };

  /// Fails, naming the lowest rank whose text is not that of rank 0.
  void require_same(char const* operation, std::string const& own);
  void find_routes();
  void check(Arrays const& arrays) const;
  [[nodiscard]] static Way best_way_for(Device device);
  // These two are the same on every rank.
  [[nodiscard]] std::int64_t message_bytes_for(Way way) const;
  [[nodiscard]] std::int64_t slot_bytes_for(Way way, DType dtype) const;
  /// Every rank calls it, and all get the same answer to whether they could.
  bool share_slots(std::int64_t slot_bytes);
  void make_private_slots(Device device, std::int64_t slot_bytes);
  void move_data(Arrays const& arrays, Way way, int threads);

  Transport& transport_;
  Layout layout_;
  Routes routes_;
  int most_threads_ = 1;
  /// Among all the ranks.
  struct {
    std::int64_t threads;
    std::int64_t transfer;  ///< In elements.
  } greatest_{};
  bool cannot_share_ = false;
  bool is_broken_ = false;
  std::unique_ptr<Staging> staging_;
  StoreChoice stores_;
};

}  // namespace transom::exchange

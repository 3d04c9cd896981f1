// All that an exchange needs of MPI. With this between them, the library itself never links to one, and
// Python can bring whichever mpi4py has.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "os/private_api.hpp"
#include "transom/device.hpp"

namespace transom::exchange {

/// The most messages that a rank has on their way in each direction.
inline constexpr int slots_each_way = 4;
inline constexpr int slot_count = 2 * slots_each_way;

/// Whether an MPI says that messages may lie in that GPU's memory. `symbol` gives the address of one of its
/// symbols, or null.
TRANSOM_PRIVATE_API bool says_gpu_aware(std::function<void*(char const*)> const& symbol, Device device);

class TRANSOM_PRIVATE_API Transport {
 public:
  virtual ~Transport() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  /// The same for the ranks that may share memory. By default it stands for the host's name.
  [[nodiscard]] virtual std::uint64_t machine() const;
  /// Whether messages may lie in that GPU's memory.
  [[nodiscard]] virtual bool is_gpu_aware(Device device) const = 0;

  // Every rank calls these three together.
  virtual void all_gather(std::span<std::byte const> own, std::span<std::byte> all) = 0;
  virtual void broadcast(std::span<std::byte> bytes, int root) = 0;
  /// Replaces each with the least that any rank has.
  virtual void minimum(std::span<std::int64_t> values) = 0;

  // Messages with one tag between two ranks arrive in order. Each is under 2 GiB, and has one of the slots
  // until it has finished.
  virtual void start_send(int slot, std::span<std::byte const> bytes, int peer, int tag) = 0;
  virtual void start_receive(int slot, std::span<std::byte> bytes, int peer, int tag) = 0;
  /// The slot of some message that has finished.
  virtual std::optional<int> finished(bool waits) = 0;

  /// For plain bytes.
  template <class T>
  std::vector<T> gather(std::span<T const> own) {
    std::vector<T> all(own.size() * size());
    all_gather(std::as_bytes(own), std::as_writable_bytes(std::span(all)));
    return all;
  }

  /// Runs `work`, which sends nothing. If it throws on any rank, every rank throws the `Error` of the lowest
  /// that did. Otherwise `values`, which `work` may set, are replaced as by `minimum`.
  void together(std::function<void()> const& work, std::span<std::int64_t> values = {});
};

}  // namespace transom::exchange

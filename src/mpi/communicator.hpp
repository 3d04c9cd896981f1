#pragma once

#include <mpi.h>

#include <array>
#include <string_view>

#include "mpi/exchange/transport.hpp"
#include "transom/error.hpp"

namespace transom::mpi {

void require_running(std::string_view operation);

/// A duplicate of the caller's, so that no message of theirs is taken for one of ours.
class Communicator final : public exchange::Transport {
 public:
  explicit Communicator(MPI_Comm given);
  ~Communicator() override;
  Communicator(Communicator const&) = delete;
  Communicator& operator=(Communicator const&) = delete;

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] bool is_gpu_aware(Device device) const override;

  void all_gather(std::span<std::byte const> own, std::span<std::byte> all) override;
  void broadcast(std::span<std::byte> bytes, int root) override;
  void minimum(std::span<std::int64_t> values) override;
  void start_send(int slot, std::span<std::byte const> bytes, int peer, int tag) override;
  void start_receive(int slot, std::span<std::byte> bytes, int peer, int tag) override;
  std::optional<int> finished(bool waits) override;

 private:
  MPI_Comm handle_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  std::array<MPI_Request, exchange::slot_count> requests_{};
};

}  // namespace transom::mpi

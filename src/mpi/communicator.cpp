#include "mpi/communicator.hpp"

#include <dlfcn.h>

#include "os/fail.hpp"

namespace transom::mpi {
namespace {

bool is_running() {
  int initialized = 0;
  int finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  return initialized != 0 && finalized == 0;
}

void check(int status, std::string_view what) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  fail(ErrorCode::device_failure, "{}: {}", what, text.data());
}

template <class T>
int count_of(std::span<T> items) {
  return static_cast<int>(items.size());
}

}  // namespace

void require_running(std::string_view operation) {
  if (!is_running())
    fail(ErrorCode::invalid_argument, "{}: MPI is not running; call this between MPI_Init and MPI_Finalize",
         operation);
}

Communicator::Communicator(MPI_Comm given) {
  require_running("plan");
  int is_between_groups = 0;
  if (given != MPI_COMM_NULL) MPI_Comm_test_inter(given, &is_between_groups);
  if (given == MPI_COMM_NULL || is_between_groups != 0)
    fail(ErrorCode::invalid_argument, "plan: the communicator is null, or is between two groups");
  check(MPI_Comm_dup(given, &handle_), "MPI_Comm_dup");
  MPI_Comm_rank(handle_, &rank_);
  MPI_Comm_size(handle_, &size_);
  requests_.fill(MPI_REQUEST_NULL);
}

Communicator::~Communicator() {
  if (is_running()) MPI_Comm_free(&handle_);
}

bool Communicator::is_gpu_aware(Device device) const {
  return exchange::says_gpu_aware([](char const* name) { return ::dlsym(RTLD_DEFAULT, name); }, device);
}

void Communicator::all_gather(std::span<std::byte const> own, std::span<std::byte> all) {
  check(MPI_Allgather(own.data(), count_of(own), MPI_BYTE, all.data(), count_of(own), MPI_BYTE, handle_),
        "MPI_Allgather");
}

void Communicator::broadcast(std::span<std::byte> bytes, int root) {
  check(MPI_Bcast(bytes.data(), count_of(bytes), MPI_BYTE, root, handle_), "MPI_Bcast");
}

void Communicator::minimum(std::span<std::int64_t> values) {
  check(MPI_Allreduce(MPI_IN_PLACE, values.data(), count_of(values), MPI_INT64_T, MPI_MIN, handle_),
        "MPI_Allreduce");
}

void Communicator::start_send(int slot, std::span<std::byte const> bytes, int peer, int tag) {
  check(MPI_Isend(bytes.data(), count_of(bytes), MPI_BYTE, peer, tag, handle_, &requests_[slot]),
        "MPI_Isend");
}

void Communicator::start_receive(int slot, std::span<std::byte> bytes, int peer, int tag) {
  check(MPI_Irecv(bytes.data(), count_of(bytes), MPI_BYTE, peer, tag, handle_, &requests_[slot]),
        "MPI_Irecv");
}

std::optional<int> Communicator::finished(bool waits) {
  int slot = MPI_UNDEFINED;
  int is_any = 0;
  check(waits ? MPI_Waitany(exchange::slot_count, requests_.data(), &slot, MPI_STATUS_IGNORE)
              : MPI_Testany(exchange::slot_count, requests_.data(), &slot, &is_any, MPI_STATUS_IGNORE),
        "a message");
  return slot == MPI_UNDEFINED ? std::nullopt : std::optional(slot);
}

}  // namespace transom::mpi

#include "mpi/exchange/transport.hpp"

#include <algorithm>
#include <array>
#include <new>
#include <string_view>

#include "os/fail.hpp"
#include "os/limits.hpp"

namespace transom::exchange {
namespace {

struct Failure {
  ErrorCode code;
  std::array<char, 1020> message;

  static Failure of(ErrorCode code, std::string_view text) {
    Failure failure{code, {}};
    text.copy(failure.message.data(), failure.message.size() - 1);
    return failure;
  }
};

std::optional<Failure> attempt(std::function<void()> const& work) {
  try {
    work();
    return std::nullopt;
  } catch (Error const& error) {
    return Failure::of(error.code(), error.what());
  } catch (std::bad_alloc const&) {
    return Failure::of(ErrorCode::out_of_memory, "out of host memory");
  } catch (std::exception const& error) {
    return Failure::of(ErrorCode::invalid_argument, error.what());
  }
}

}  // namespace

/// The queries are extensions, of Open MPI and of MPICH, and only some versions have them.
bool says_gpu_aware(std::function<void*(char const*)> const& symbol, Device device) {
  auto const says_yes = [&](char const* name) {
    auto* const query = reinterpret_cast<int (*)()>(symbol(name));
    return query != nullptr && query() == 1;
  };
  if (device.kind() == Device::Kind::hip)
    return says_yes("MPIX_Query_rocm_support") || says_yes("MPIX_Query_hip_support");
  // Open MPI 4's query tells only how it was built. This says whether the support is switched on.
  auto const* const is_on = static_cast<bool const*>(symbol("opal_cuda_support"));
  return says_yes("MPIX_Query_cuda_support") && (is_on == nullptr || *is_on);
}

std::uint64_t Transport::machine() const {
  return std::hash<std::string_view>()(os::Placement::own().host.data());
}

void Transport::together(std::function<void()> const& work, std::span<std::int64_t> values) {
  std::optional<Failure> const own = attempt(work);
  std::vector<std::int64_t> all(values.begin(), values.end());
  all.push_back(own ? rank() : size());
  minimum(all);
  std::copy_n(all.begin(), values.size(), values.begin());
  if (all.back() == size()) return;
  Failure first = own.value_or(Failure::of(ErrorCode::device_failure, ""));
  broadcast(std::as_writable_bytes(std::span(&first, 1)), static_cast<int>(all.back()));
  fail(first.code, "rank {}: {}", all.back(), first.message.data());
}

}  // namespace transom::exchange

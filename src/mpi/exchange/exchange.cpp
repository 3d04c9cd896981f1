#include "mpi/exchange/exchange.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>

#include "core/permutation.hpp"
#include "cpu/tile/arithmetic.hpp"
#include "cpu/tile/tuning.hpp"
#include "exec/operation.hpp"
#include "gpu/runtime/queue.hpp"
#include "mpi/exchange/pipeline.hpp"
#include "os/fail.hpp"
#include "os/limits.hpp"
#include "transom/threads.hpp"

namespace transom::exchange {
namespace {

constexpr std::size_t least_memory = 1 << 10;
/// A larger element is taken as an axis of bytes, so that a message may end inside it.
constexpr std::size_t largest_element = least_memory / slot_count;

Dims appended(Dims dims, std::int64_t value) {
  dims.push_back(value);
  return dims;
}

std::vector<Transfer> with_byte_axis(std::vector<Transfer> transfers, std::int64_t size) {
  for (Transfer& transfer : transfers)
    transfer.box = {appended(transfer.box.begin, 0), appended(transfer.box.extents, size)};
  return transfers;
}

HeldBlock with_byte_axis(HeldBlock const& block) {
  View const& view = block.view;
  auto const size = static_cast<std::int64_t>(view.dtype().size());
  return {{view.data(), uint8, appended(view.shape(), size), appended(view.byte_strides(), 1), view.device()},
          appended(block.begin, 0)};
}

Dims inverse_of(Dims const& axes) {
  Dims inverse = axes;
  for (std::size_t at = 0; at < axes.size(); ++at) inverse[axes[at]] = static_cast<std::int64_t>(at);
  return inverse;
}

/// By their first and last bytes, which is exact for two dense arrays.
bool may_overlap(ConstView const& a, ConstView const& b) {
  auto const range = [](ConstView const& view) {
    auto const [begin, end] = byte_range(
        view.shape(), {nullptr, static_cast<std::int64_t>(view.dtype().size()), view.byte_strides()});
    auto const address = reinterpret_cast<std::uintptr_t>(view.data());
    return std::pair(address + begin, address + end);
  };
  return range(a).first < range(b).second && range(b).first < range(a).second;
}

std::optional<bool> switch_in_environment(char const* name) {
  char const* const chosen = std::getenv(name);
  if (chosen == nullptr || *chosen == '\0') return std::nullopt;
  if (std::string_view const word = chosen; word == "0" || word == "1") return word == "1";
  fail(ErrorCode::invalid_argument, "execute: ${} is '{}', not 0 or 1", name, chosen);
}

bool sends_from_gpu(Transport const& transport, Device device) {
  return device != Device::cpu() &&
         switch_in_environment("TRANSOM_MPI_GPU_AWARE").value_or(transport.is_gpu_aware(device));
}

/// Messages that were under way when the transport failed may yet be read from it, or written to it.
void keep_for_ever(std::unique_ptr<Staging> staging) {
  static std::mutex mutex;
  static auto* const kept = new std::vector<std::unique_ptr<Staging>>;
  std::scoped_lock const lock(mutex);
  kept->push_back(std::move(staging));
}

}  // namespace

Exchange::Exchange(Transport& transport, std::function<Layout()> const& layout) : transport_(transport) {
  transport_.together([&] {
    layout_ = checked(layout());
    if (layout_.memory != 0 && layout_.memory < least_memory)
      fail(ErrorCode::invalid_argument, "plan: the memory is {} bytes, and the least is {}", layout_.memory,
           least_memory);
  });
  require_same("plan", fmt::format("shape {}, axes {} and memory {}", to_string(layout_.shape),
                                   to_string(layout_.axes), layout_.memory));
  find_routes();
  os::Placement const own = os::Placement::own();
  most_threads_ = os::fair_share_of_processors(own, transport_.gather<os::Placement>({&own, 1}));
  std::array<std::int64_t, 2> negated{-most_threads_, 0};
  for (Transfer const& transfer : routes_.sends)
    negated[1] = std::min(negated[1], -cpu::volume(transfer.box.extents));
  transport_.minimum(negated);
  greatest_ = {.threads = -negated[0], .transfer = -negated[1]};
}

Exchange::~Exchange() {
  if (is_broken_) keep_for_ever(std::move(staging_));
}

void Exchange::require_same(char const* operation, std::string const& own) {
  std::int64_t length = std::ssize(own);
  transport_.broadcast(std::as_writable_bytes(std::span(&length, 1)), 0);
  std::string first = own;
  first.resize(length);
  transport_.broadcast(std::as_writable_bytes(std::span(first)), 0);
  transport_.together([&] {
    if (own != first)
      fail(ErrorCode::invalid_argument, "{}: it has {}, but rank 0 has {}", operation, own, first);
  });
}

void Exchange::find_routes() {
  std::vector<std::int64_t> own;
  for (Dims const* const dims :
       {&layout_.in.begin, &layout_.in.extents, &layout_.out.begin, &layout_.out.extents})
    own.insert(own.end(), dims->begin(), dims->end());
  std::vector<std::int64_t> const all = transport_.gather<std::int64_t>(own);
  std::size_t const axes = layout_.shape.size();
  auto const blocks_from = [&](std::size_t first) {
    return [&, first](int rank) {
      std::int64_t const* const begin = &all[rank * own.size() + first];
      return Box{{begin, begin + axes}, {begin + axes, begin + 2 * axes}};
    };
  };
  transport_.together([&] {
    routes_ = plan_routes(transport_.rank(), transport_.size(), blocks_from(0), blocks_from(2 * axes));
  });
}

void Exchange::check(Arrays const& arrays) const {
  View const& out = arrays.out;
  ConstView const& in = arrays.in;
  Options const& options = arrays.options;
  exec::check_options("execute", options, out.device());
  if (options.allocator != nullptr || options.memory != 0)
    fail(ErrorCode::invalid_argument,
         "execute: it takes no allocator or memory; a plan keeps its own scratch");
  exec::check_devices("execute", out, in);
  if (in.dtype() != out.dtype() || options.dtype.value_or(in.dtype()) != in.dtype()) {
    fail(ErrorCode::invalid_argument, "execute: the input is {} but {} is asked for, and nothing is cast",
         to_string(in.dtype()), to_string(in.dtype() != out.dtype() ? out.dtype() : *options.dtype));
  }
  auto const has_bytes = [&](ConstView const& view) { return view.size() != 0 && view.dtype().size() != 0; };
  auto const check_view = [&](char const* name, ConstView const& view, Dims const& shape) {
    if (view.shape() != shape && (view.size() != 0 || cpu::volume(shape) != 0)) {
      fail(ErrorCode::invalid_argument, "{} has shape {}, but its block has shape {}", name,
           to_string(view.shape()), to_string(shape));
    }
    if (has_bytes(view) && view.device() != Device::cpu())
      gpu::Queue(view.device(), options.stream).check_pointer(view.data(), name);
  };
  check_view("execute: the input", in, layout_.in.extents);
  check_view("execute: the output", out, permuted(layout_.out.extents, layout_.axes));
  if (!has_bytes(out)) return;
  exec::check_no_self_overlap("execute", out, make_loop_nest(out, {}));
  if (has_bytes(in) && may_overlap(out, in))
    fail(ErrorCode::invalid_argument, "execute: the output overlaps the input, or is interleaved with it");
}

std::int64_t Exchange::message_bytes_for(Way way) const {
  // A message that MPI copies must stay in the cache of the cores at each end. One that is shared gains more
  // from its longer runs. On a GPU it must outlast a launch and a wait.
  std::int64_t const for_a_thread = way == Way::shared ? 1 << 20 : 256 << 10;
  std::int64_t const wanted =
      way == Way::with_gpus ? 8 << 20 : std::min<std::int64_t>(greatest_.threads * for_a_thread, 4 << 20);
  return layout_.memory == 0 ? wanted
                             : std::min<std::int64_t>(
                                   wanted, layout_.memory / slot_count / cpu::line_bytes * cpu::line_bytes);
}

std::int64_t Exchange::slot_bytes_for(Way way, DType dtype) const {
  auto const largest = greatest_.transfer * static_cast<std::int64_t>(dtype.size());
  return cpu::round_up(std::min(largest, message_bytes_for(way)), cpu::line_bytes);
}

void Exchange::run(std::function<Arrays()> const& arrays) {
  if (is_broken_)
    fail(ErrorCode::device_failure, "execute: MPI failed in the middle of an earlier call; make a new plan");
  std::optional<Arrays> given;
  std::string type;
  int threads = 1;
  // Each becomes the least that any rank has, so a negative finds the greatest.
  std::array<std::int64_t, 3> agreed{};
  transport_.together(
      [&] {
        check(given.emplace(arrays()));
        type = given->type_name.empty() ? to_string(given->in.dtype()) : given->type_name;
        threads = std::min(most_threads_, num_threads());
        auto const digest = static_cast<std::int64_t>(std::hash<std::string>()(type) / 2);
        agreed = {digest, -digest, static_cast<std::int64_t>(best_way_for(given->in.device()))};
      },
      agreed);
  if (agreed[0] != -agreed[1]) require_same("execute", type);
  DType const dtype = given->in.dtype();
  if (dtype.size() == 0) return;
  auto way = static_cast<Way>(agreed[2]);
  if (way == Way::shared && !share_slots(slot_bytes_for(way, dtype))) way = Way::copied;
  move_data(*given, way, threads);
}

Exchange::Way Exchange::best_way_for(Device device) {
  if (device != Device::cpu()) return Way::with_gpus;
  return switch_in_environment("TRANSOM_MPI_SHARED_MEMORY").value_or(true) ? Way::shared : Way::copied;
}

bool Exchange::share_slots(std::int64_t slot_bytes) {
  if (cannot_share_ || slot_bytes == 0) return false;
  if (staging_ && staging_->is_shared() && staging_->serves(Device::cpu(), slot_bytes)) return true;
  staging_.reset();
  std::unique_ptr<Outboxes> outboxes = Outboxes::connect(transport_, routes_, slot_bytes);
  cannot_share_ = outboxes == nullptr;
  if (cannot_share_) return false;
  std::unique_ptr<Staging> staging;  // Every rank keeps one, or none does.
  transport_.together([&] { staging = std::make_unique<Staging>(std::move(outboxes)); });
  staging_ = std::move(staging);
  return true;
}

void Exchange::make_private_slots(Device device, std::int64_t slot_bytes) {
  if (staging_ && !staging_->is_shared() && staging_->serves(device, slot_bytes)) return;
  staging_.reset();
  staging_ = std::make_unique<Staging>(device, sends_from_gpu(transport_, device), slot_bytes);
}

void Exchange::move_data(Arrays const& arrays, Way way, int threads) {
  Device const device = arrays.in.device();
  auto const size = static_cast<std::int64_t>(arrays.in.dtype().size());
  std::optional<Pipeline> pipeline;
  Routes in_bytes;
  Dims axes = layout_.axes;
  transport_.together([&] {
    if (way != Way::shared) make_private_slots(device, slot_bytes_for(way, arrays.in.dtype()));
    bool const streams =
        device == Device::cpu() && cpu::tune_here(arrays.out.size() * size, threads).streaming;
    // A block with nothing in it is never touched, and its view may have any shape.
    HeldBlock target{arrays.out.size() == 0 ? arrays.out : arrays.out.transposed(inverse_of(axes)),
                     layout_.out.begin};
    HeldBlock source{{const_cast<void*>(arrays.in.data()), arrays.in.dtype(), arrays.in.shape(),
                      arrays.in.byte_strides(), device},
                     layout_.in.begin};
    bool const is_cut = arrays.in.dtype().size() > largest_element;
    if (is_cut) {
      in_bytes = {with_byte_axis(routes_.sends, size), with_byte_axis(routes_.receives, size),
                  with_byte_axis(routes_.kept, size)};
      axes.push_back(std::ssize(axes));
    }
    pipeline.emplace(Pipeline{transport_,
                              is_cut ? in_bytes : routes_,
                              axes,
                              is_cut ? with_byte_axis(target) : target,
                              is_cut ? with_byte_axis(source) : source,
                              *staging_,
                              message_bytes_for(way),
                              {device, arrays.options.stream, threads, streams, stores_}});
  });
  is_broken_ = true;  // It stays so if the transport throws.
  std::exception_ptr const failure = pipeline->run();
  is_broken_ = false;
  transport_.together([&] {
    if (failure) std::rethrow_exception(failure);
  });
}

}  // namespace transom::exchange

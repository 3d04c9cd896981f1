// The array is cut into boxes that fit in the memory of all the ranks together. Of each box, every rank reads
// a part that is long in the input's order and writes one that is long in the output's, with an exchange in
// between.
#include "transpose.hpp"

#include <algorithm>
#include <filesystem>

#include "axes.hpp"
#include "core/permutation.hpp"
#include "cpu/threads/thread_pool.hpp"
#include "exec/device/memory.hpp"
#include "interruption.hpp"
#include "io/disk/places.hpp"
#include "io/format.hpp"
#include "io/malformed.hpp"
#include "io/npy/npy.hpp"
#include "memory_arguments.hpp"
#include "mpi/exchange/exchange.hpp"
#include "os/atomic_file.hpp"
#include "os/fail.hpp"
#include "os/limits.hpp"
#include "os/watched_file.hpp"
#include "shared_options.hpp"

namespace transom::cli {
namespace {

using exec::Box;

/// Opening a pipe would wait for its other end.
std::string regular_file(std::string const& path, char const* action) {
  std::error_code absent;
  if (std::filesystem::exists(path, absent) && !std::filesystem::is_regular_file(path, absent))
    fail(ErrorCode::io_failure, "cannot {} {}: it is not a regular file", action, path);
  return path;
}

io::ArrayLayout read_header(os::InputFile& file) {
  try {
    if (!file.first(io::npy_magic.size()).starts_with(io::npy_magic) || !file.stored())
      io::malformed("it is not a .npy file");
    io::ArrayLayout layout = io::read_npy_layout(file);
    layout.check_size(file.stored()->bytes);
    return layout;
  } catch (io::Malformed const& error) {
    fail(error.code(), "cannot read {}: {}", file.name(), error.what());
  }
}

/// The least that any rank has.
std::int64_t memory_of_each(mpi::Communicator& world, std::optional<std::string> const& given) {
  std::int64_t memory = room_for({given, {}}, {}).memory;
  os::Placement const own = os::Placement::own();
  std::vector<os::Placement> const all = world.gather<os::Placement>({&own, 1});
  if (!given) memory /= std::ranges::count(all, own.host, &os::Placement::host);
  world.minimum({&memory, 1});
  return memory;
}

Dims outermost_first(LoopNest::Operand const& array) {
  Dims axes = axes_by_stride(array);
  std::ranges::reverse(axes);
  return axes;
}

/// Halves the ranks and the box together, along its outermost axis that is long enough for equal shares.
Box share_of(Box box, LoopNest::Operand const& array, int rank, int ranks) {
  Dims const order = axes_by_stride(array);
  while (ranks > 1) {
    std::int64_t axis = std::ranges::max_element(box.extents) - box.extents.begin();
    for (std::int64_t const outer : order)
      axis = box.extents[outer] >= std::int64_t{4} * ranks ? outer : axis;
    int const half = ranks / 2;
    std::int64_t const cut = cpu::part_of(box.extents[axis], half, ranks).begin;
    bool const is_upper = rank >= half;
    box.begin[axis] += is_upper ? cut : 0;
    box.extents[axis] = is_upper ? box.extents[axis] - cut : cut;
    rank -= is_upper ? half : 0;
    ranks = is_upper ? ranks - half : half;
  }
  return box;
}

/// Each rank reads and writes its own runs of bytes, so plain files serve.
void move_elements(mpi::Communicator& world, LoopNest nest, disk::StoredArray const& out,
                   disk::StoredArray const& in, std::int64_t memory) {
  if (nest.rank() == 0) {
    nest.extents = {1};
    for (LoopNest::Operand& operand : nest.operands) operand.strides = {operand.element_size};
  }
  // An exchange counts axes as the input has them.
  Dims const order = outermost_first(nest.input());
  nest.extents = transom::permuted(nest.extents, order);
  for (LoopNest::Operand& operand : nest.operands)
    operand.strides = transom::permuted(operand.strides, order);
  Dims const axes = outermost_first(nest.output());
  // A share may be a quarter above the mean, and the exchange takes an eighth.
  exec::Grid const boxes =
      exec::boxes_for(nest, std::min<std::int64_t>(memory / 8 * 5, std::int64_t{1} << 40) * world.size());
  for (std::int64_t index = 0; index < boxes.size(); ++index) {
    Box const read = share_of(boxes[index], nest.input(), world.rank(), world.size());
    Box const written = share_of(boxes[index], nest.output(), world.rank(), world.size());
    exchange::Exchange exchange(world, [&] {
      return exchange::Layout{
          nest.extents,
          axes,
          read,
          {transom::permuted(written.begin, axes), transom::permuted(written.extents, axes)},
          std::max<std::size_t>(memory / 8, 1 << 10)};
    });
    std::array<device::Buffer, 2> buffers;
    auto const view_of = [&](Box const& box, std::size_t operand) {
      LoopNest::Operand const& array = nest.operands[operand];
      buffers[operand] = device::Buffer(distinct_bytes(box.extents, array));
      return View(buffers[operand].data(), DType::opaque(array.element_size), box.extents,
                  exec::packed_strides(box.extents, array));
    };
    exchange.run([&] {
      exchange::Arrays const arrays{view_of(written, 0).transposed(axes), view_of(read, 1), {}};
      if (buffers[1].size() != 0) in.read_box(read, nest.input(), buffers[1].data());
      return arrays;
    });
    world.together([&] {
      if (buffers[0].size() != 0) out.write_box(written, nest.output(), buffers[0].data());
    });
  }
}

}  // namespace

void transpose_together(mpi::Communicator& world, DistributedTranspose const& arguments) {
  if (io::suffix_of(arguments.output) != ".npy") throw UsageError("-o: the name must end in .npy");
  if (arguments.input == "-") throw UsageError("the input must be a file that every rank can open");
  auto const axes = arguments.axes ? std::optional(parse_axes(*arguments.axes)) : std::nullopt;
  std::int64_t const memory = memory_of_each(world, arguments.memory);

  std::optional<os::InputFile> input;
  std::optional<os::WatchedFile> watched;
  io::ArrayLayout layout{{{"", uint8}, {}}};
  std::array<std::int64_t, 2> digests{};
  world.together(
      [&] {
        input.emplace(regular_file(arguments.input, "read"));
        watched.emplace(input->descriptor(), input->name());
        layout = read_header(*input);
        std::string const seen =
            fmt::format("{}{}{}{}", to_string(layout.header.shape), layout.header.element.descr,
                        layout.header.fortran_order, layout.offset);
        digests[0] = static_cast<std::int64_t>(std::hash<std::string>()(seen) / 2);
        digests[1] = -digests[0];
      },
      digests);
  if (digests[0] != -digests[1])
    fail(ErrorCode::io_failure, "{} is not the same file on every rank", arguments.input);
  ConstView const result = permuted(layout.view_at(&layout), axes);
  std::string const header = io::format_npy_header(layout.header.element, result.shape());

  // The first rank's. It has a name from the start, so that the others can open it.
  std::optional<os::AtomicFile> output;
  std::array<char, 4096> temporary{};
  world.together([&] {
    if (world.rank() != 0) return;
    output.emplace(regular_file(arguments.output, "write"), 0666, os::AtomicFile::Naming::at_once);
    if (!output->is_atomic())
      fail(ErrorCode::io_failure, "cannot write {}: it is not a regular file", arguments.output);
    remove_if_interrupted(output->temporary_path().native());
    output->temporary_path().native().copy(temporary.data(), temporary.size() - 1);
  });
  world.broadcast(std::as_writable_bytes(std::span(temporary)), 0);
  // Once one rank has ended, the launcher may kill the others before they have handled their own signals.
  world.together([&] { remove_if_interrupted(temporary.data()); });
  world.together([&] {
    if (output)
      os::RandomFile(output->descriptor(), arguments.output).reserve(header.size() + layout.bytes());
  });
  // NFS sends back only the bytes that were written, and no whole pages, if a file cannot be read and has its
  // size.
  std::optional<os::RandomFile> written;
  world.together([&] {
    written = os::RandomFile::open_to_write(temporary.data(), arguments.output);
    if (output) written->write(0, std::as_bytes(std::span(header)));
  });
  if (layout.bytes() != 0) {
    LoopNest const nest = make_copy_nest(View(&layout, result.dtype(), result.shape()), result);
    move_elements(world, exec::with_small_elements(nest), {&*written, std::ssize(header), nullptr, 0},
                  {&input->stored()->file, static_cast<std::int64_t>(layout.offset), nullptr, 0}, memory);
  }
  world.together([&] {
    std::exchange(written, std::nullopt)->sync();
    watched->check();
  });
  world.together([&] {
    Uninterrupted const guard;
    if (output) output->commit(os::AtomicFile::Commit::durable);
  });
}

}  // namespace transom::cli

#include "arrays/streaming.hpp"

#include <algorithm>

#include "exec/device/memory.hpp"
#include "io/disk/backend.hpp"
#include "progress_bar.hpp"

namespace transom::cli {
namespace {

/// From a temporary file, to what cannot be written out of order: text, gzip or a pipe.
void deliver(os::RandomFile const& result, Job& job) {
  ProgressBar bar("writing");
  std::int64_t const total = job.report().bytes;
  auto const size = static_cast<std::int64_t>(job.result().dtype.size());
  std::int64_t const most = std::min<std::int64_t>(job.budget().memory, std::int64_t{8} << 20);
  device::Buffer const piece(most);
  if (total == 0) job.write({});
  for (std::int64_t done = 0; done < total;) {
    std::size_t const bytes = std::min(job.writes_binary() ? most : most / size * size, total - done);
    result.read(done, {piece.data(), bytes});
    job.write({piece.data(), bytes});
    bar.show(done += static_cast<std::int64_t>(bytes), total);
  }
}

}  // namespace

void run_streamed(Streaming const& work, Job& job) {
  if (job.format() == io::Extension::mtx)
    throw UsageError("a result this large cannot be written as Matrix Market");
  Report& report = job.report();
  ResultForm const& form = job.result();
  report.output_shape = form.shape;
  report.element = to_string(form.dtype);
  report.bytes = static_cast<std::int64_t>(io::bytes_of(form.shape, form.dtype.size()));
  report.is_streamed = true;
  disk::Budget budget = job.budget();
  for (ConstView const& in : work.inputs) {
    auto const bytes = static_cast<std::int64_t>(in.size() * in.dtype().size());
    report.bytes_read += bytes;
    if (!job.is_in_file(in)) budget.memory = std::max(budget.memory - bytes, job.budget().memory / 4);
  }

  std::optional<os::RandomFile> const output = job.binary_file();
  std::string const& header = job.header();
  os::RandomFile const result =
      output ? output->from(std::ssize(header)) : os::RandomFile::temporary(budget.temporary_folder);
  result.reserve(report.bytes);
  if (output) output->write(0, std::as_bytes(std::span(header)));
  if (report.bytes != 0) {
    ProgressBar bar("working");
    budget.progress = [&](std::int64_t done, std::int64_t total) { bar.show(done, total); };
    View const out(job.stored().add(result), form.dtype, form.shape);
    disk::Backend backend(job.stored(), budget);
    timed(job.seconds().compute, [&] { work.run(out, backend); });
  }
  if (!output) deliver(result, job);
}

}  // namespace transom::cli

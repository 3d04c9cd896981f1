#include "arrays/transpose_table.hpp"

#include <algorithm>

#include "io/table/transpose/transpose.hpp"
#include "progress_bar.hpp"

namespace transom::cli {
namespace {

/// The temporary file and the result are each about as large as the text.
void check_room(Job& job, std::int64_t bytes) {
  os::RandomFile const temporary = os::RandomFile::temporary(job.budget().temporary_folder);
  std::optional<os::RandomFile> const output = job.output().plain_file();
  if (output) output->check_room(output->shares_disk_with(temporary) ? 2 * bytes : bytes);
  temporary.check_room(bytes);
}

}  // namespace

void permute_table(Job& job, tables::Table table, Permute const& permute) {
  Dims shape;
  table.storage = permute(table.view(), shape);
  table.rows = shape[0];
  table.columns = shape[1];
  job.report().element = "text";
  timed(job.seconds().write, [&] { tables::write_table(table, job.output().sink()); });
}

void stream_table(Job& job, Input& input, tables::Options const& options) {
  if (auto const bytes = input.size(); bytes && tables::needs_temporary_file(*bytes, job.budget().memory))
    check_room(job, *bytes);

  // Reading counts as the first half of the work. A small table is done before a bar could be read.
  constexpr std::int64_t small_bytes = 1 << 20;
  ProgressBar bar("transposing");
  std::int64_t read = 0;
  io::Source const source = [&, take = input.source()](std::span<char> to) {
    std::size_t const count = take(to);
    read += static_cast<std::int64_t>(count);
    if (read > small_bytes) bar.show(read / 2, input.estimate_size(read));
    return count;
  };
  disk::Budget room = job.budget();
  room.progress = [&](std::int64_t done, std::int64_t total) {
    double const fraction = static_cast<double>(done) / static_cast<double>(total);
    bar.show(read / 2 + static_cast<std::int64_t>(fraction * static_cast<double>(read) / 2), read);
  };
  tables::Outcome const outcome = input.with_name(
      job, [&] { return tables::transpose(source, options, room, input.notes(), job.output().sink()); });

  input.refuse_loss(outcome.is_abridged);
  Report& report = job.report();
  report.inputs = {{.name = "", .shape = {outcome.rows, outcome.columns}}};
  report.output_shape = {outcome.columns, outcome.rows};
  report.element = "text";
  report.bytes = report.bytes_read = outcome.rows * outcome.columns * std::int64_t{sizeof(tables::Cell)};
  report.is_streamed = true;
  report.seconds.read += outcome.read_seconds;
  report.seconds.compute += outcome.transpose_seconds;
  report.seconds.write += outcome.write_seconds;
}

}  // namespace transom::cli

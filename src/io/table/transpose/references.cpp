#include "io/table/transpose/references.hpp"

#include <algorithm>

#include "io/table/transpose/writer.hpp"

namespace transom::tables {

Table read_table(io::Source source, Options const& options, io::Notify const& notify) {
  Reader reader(std::move(source), options, notify, std::size_t{1} << Cell::offset_bits);
  // The filling comes first, and then every cell with its end.
  Band all{reader.fill() + cell_end, {}};
  while (std::size_t const count = reader.advance()) {
    std::vector<Band const*> bands(count);
    reader.for_each_band([&](Band const& band, std::size_t index) { bands[index] = &band; });
    for (Band const* const band : bands) {
      for (auto const [begin, end, cells] : band->rows)
        all.rows.push_back({all.text.size() + begin, all.text.size() + end, cells});
      all.text.append(band->text, 0, band->rows.back().end);
    }
  }
  if (all.text.size() >> Cell::offset_bits != 0)
    io::malformed("a table in memory must be smaller than 1 TiB");

  Table table{.text = {},
              .separator = reader.joint(),
              .rows = reader.columns() == 0 ? 0 : reader.rows(),
              .columns = reader.columns(),
              .storage = device::Buffer(reader.rows() * reader.columns() * sizeof(Cell)),
              .is_abridged = reader.is_abridged()};
  std::ranges::fill(table.cells(), Cell{.offset = 0, .length = reader.fill().size()});
  for (std::int64_t row = 0; row < table.rows; ++row) {
    all.for_each_cell(all.rows[row], [&](std::string_view cell, std::int64_t column) {
      if (cell.size() >= io::cell_limit) io::malformed("row {} has a cell of 16 MiB or more", row + 1);
      table.cells()[row * table.columns + column] = {
          .offset = static_cast<std::uint64_t>(cell.data() - all.text.data()), .length = cell.size()};
    });
  }
  table.text = std::move(all.text);
  return table;
}

void write_table(Table const& table, io::Sink const& sink) {
  // After a transpose, neighbouring cells come from distant lines, and each would wait for memory in turn.
  constexpr std::size_t prefetch_distance = 16;
  std::span<Cell const> const cells = table.cells();
  io::TextWriter out(sink);
  std::int64_t column = 0;
  for (std::size_t index = 0; index < cells.size(); ++index) {
    __builtin_prefetch(table[cells[std::min(index + prefetch_distance, cells.size() - 1)]].data());
    out.append(table.columns == 1 && cells[index].length == 0 ? lone_empty_cell : table[cells[index]]);
    if (++column < table.columns) {
      for (char const letter : table.separator) out.append(letter);
    } else {
      out.append('\n');
      column = 0;
    }
  }
  out.flush();
}

}  // namespace transom::tables

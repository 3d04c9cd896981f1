#include "learn/check/run/memory.hpp"

#include "os/fail.hpp"

namespace transom::check {
namespace {

template <class Visit>
void for_each_page(Object const& object, Visit const& visit) {
  for (auto const& table : object.tables) {
    for (auto const& page : table) {
      if (page) visit(*page);
    }
  }
}

std::int64_t bytes_in(std::vector<Cell> const& cells) {
  return static_cast<std::int64_t>(cells.size() * sizeof(Cell));
}

}  // namespace

Memory::Memory(std::int64_t budget) : budget_(budget), small_((Word{1} << 32) / small_region) {
  add({.name = "its local memory", .space = Space::local, .bytes = stack_bytes * 1024});
}

Object& Memory::add(Object object, std::int64_t offset) {
  std::int64_t const most = object.space == Space::global || objects_.empty() ? most_object_bytes : 1 << 20;
  if (object.bytes > most)
    fail(ErrorCode::invalid_argument, "{} has {} bytes, and the limit is {}", object.name, object.bytes,
         most);
  std::size_t const tables = object.bytes / Page::bytes / table_pages + 2;
  charge(static_cast<std::int64_t>(tables * 3 * sizeof(void*)));
  object.tables.resize(tables);
  Object& added = objects_.emplace_back(std::move(object));
  if (added.space == Space::global) {
    added.base = large_.size() * first_global_address + first_global_address / 2;
    return *large_.emplace_back(&added);
  }
  Word const first = added.space == Space::local    ? first_local_address
                     : added.space == Space::shared ? first_shared_address
                                                    : first_constant_address;
  auto const free = std::find(small_.begin() + static_cast<int>(first / small_region), small_.end(), nullptr);
  added.base = (free - small_.begin()) * small_region + small_region / 2 + offset % 1024;
  if (free == small_.end() || space_at(added.base) != space_at(first))
    fail(ErrorCode::invalid_argument,
         "a kernel can have 500 shared variables, and 500 constants and parameters");
  return *(*free = &added);
}

Page& Memory::new_page(Object& object, Word number) {
  auto& table = object.tables[number / table_pages];
  if (table.empty()) {
    table.resize(std::min<Word>(table_pages, object.bytes / Page::bytes + 2));
    charge(std::ssize(table) * 8);
  }
  charge(sizeof(Page));
  Page& page = *(table[number % table_pages] = std::make_unique<Page>());
  if (object.fill) {
    auto const offset = static_cast<std::int64_t>(number) * Page::bytes;
    object.fill(offset,
                std::span(page.data).first(std::min<std::int64_t>(Page::bytes, object.bytes - offset)));
    page.defined.fill(~Word{0});
  }
  return page;
}

void Memory::divide(Page& page, int size) {
  int const shift = std::min(std::countr_zero(static_cast<unsigned>(size)), page.cell_shift);
  std::vector<Cell> finer(Page::bytes >> shift);
  for (std::size_t at = 0; at < finer.size() && !page.cells.empty(); ++at)
    finer[at] = page.cells[at >> (page.cell_shift - shift)];
  charge(bytes_in(finer) - bytes_in(page.cells));
  page.cells = std::move(finer);
  page.cell_shift = shift;
}

void Memory::read(Object const& object, std::int64_t offset, std::span<std::byte> to) {
  for (std::size_t number = offset / Page::bytes; !to.empty(); ++number) {
    std::span const part = to.first(std::min<std::size_t>(Page::bytes, to.size()));
    auto const& table = object.tables[number / table_pages];
    if (!table.empty() && table[number % table_pages]) {
      std::copy_n(table[number % table_pages]->data.begin(), part.size(), part.begin());
    } else {
      std::ranges::fill(part, std::byte{});
      if (object.fill) object.fill(static_cast<std::int64_t>(number) * Page::bytes, part);
    }
    to = to.subspan(part.size());
  }
}

std::int64_t Memory::defined_bytes(Object const& object) {
  std::int64_t count = 0;
  for_each_page(object, [&](Page const& page) {
    for (std::uint64_t const bits : page.defined) count += std::popcount(bits);
  });
  return count;
}

std::int64_t Memory::global_bytes_moved() const {
  std::int64_t moved = 0;
  for (Object const* const object : std::span(large_).subspan(1)) {
    for_each_page(*object, [&](Page const& page) {
      for (Cell const& cell : page.cells)
        moved += ((cell.write.stamp != 0 ? 1 : 0) + (cell.reads[0].stamp != 0 ? 1 : 0)) << page.cell_shift;
    });
  }
  return moved;
}

void Memory::begin_block() {
  for (Object& object : objects_) {
    if (object.space != Space::shared && object.space != Space::local) continue;
    for_each_page(object, [](Page& page) {
      page.data = {};
      page.defined = {};
      page.origins.clear();
      std::ranges::fill(page.cells, Cell{});
    });
  }
}

void Memory::forget_accesses() {
  for (Object& object : objects_)
    for_each_page(object, [](Page& page) { std::ranges::fill(page.cells, Cell{}); });
}

void Memory::charge(std::int64_t bytes) {
  taken_ += bytes;
  if (taken_ <= budget_) return;
  fail(
      ErrorCode::out_of_memory,
      "following this kernel's accesses takes over {} MiB, about 8 times what it touches; try smaller arrays",
      budget_ >> 20);
}

}  // namespace transom::check

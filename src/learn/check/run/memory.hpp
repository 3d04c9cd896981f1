// A kernel's arrays and variables. They lie far apart, so an address says which one it was meant for even
// when it is out of bounds. Pages are made when they are first touched, so an array can be of any size.
#pragma once

#include <cstring>
#include <deque>
#include <memory>
#include <span>

#include "learn/check/ptx/kernel.hpp"

namespace transom::check {

/// One access to a cell. A stamp of 0 means that there has been none.
struct Touch {
  std::uint32_t stamp = 0;
  std::uint32_t thread : 10 = 0;
  std::uint32_t is_strong : 1 = 0;  ///< Atomic, or volatile in global memory. Two such do not race.
  std::uint32_t instruction : 21 = 0;
};

struct Cell {
  Touch write;
  std::array<Touch, 2> reads;  ///< The oldest that may still race, and the latest.
};

/// No aligned access spans two of them, or two words of `defined`.
struct Page {
  static constexpr int bytes = 256;

  std::array<std::byte, bytes> data = {};
  std::array<std::uint64_t, bytes / 64> defined = {};  ///< A bit for each byte.
  int cell_shift = 2;  ///< A cell has 4 bytes until something narrower is accessed.
  std::vector<Cell> cells = {};
  std::map<int, int> origins =
      {};  ///< Where an undefined value was stored, the instruction that it came from.

  [[nodiscard]] Word read(int at, int size) const {
    Word value = 0;
    size == 4 ? std::memcpy(&value, &data[at], 4) : std::memcpy(&value, &data[at], size);
    return value;
  }

  [[nodiscard]] bool is_any_defined(int at, int size) const {
    return (defined[at / 64] >> at % 64 & low_bits(size)) != 0;
  }

  void write(int at, int size, Word value, bool is_defined = true) {
    size == 4 ? std::memcpy(&data[at], &value, 4) : std::memcpy(&data[at], &value, size);
    Word const bits = low_bits(size) << at % 64;
    defined[at / 64] = is_defined ? defined[at / 64] | bits : defined[at / 64] & ~bits;
  }
};

/// Gives the bytes from an offset on, which are zeros before. Without one, memory is uninitialised.
using Fill = std::function<void(std::int64_t offset, std::span<std::byte> bytes)>;

struct Object {
  std::string name;
  Space space = Space::global;
  std::int64_t bytes = 0;
  Fill fill = {};
  Word base = 0;
  std::vector<std::vector<std::unique_ptr<Page>>> tables = {};
};

class Memory {
 public:
  static constexpr std::int64_t most_object_bytes = std::int64_t{1} << 40;
  static constexpr std::int64_t stack_bytes = 512 << 10;

  /// It throws `out_of_memory` rather than take more than `budget` bytes.
  explicit Memory(std::int64_t budget);

  /// `offset` is where it would lie among the shared variables.
  Object& add(Object object, std::int64_t offset = 0);

  /// The one that the address is in or near, if any.
  [[nodiscard]] Object* near(Word address) const {
    bool const is_small = address >> 32 == 0;
    std::vector<Object*> const& all = is_small ? small_ : large_;
    Word const region = address / (is_small ? small_region : first_global_address);
    return region < all.size() ? all[region] : nullptr;
  }

  /// Every thread has a stack of its own at the same addresses.
  [[nodiscard]] Object& stacks() { return objects_.front(); }
  Page& stack_page(int thread, Word address) {
    Word const number = (address - stacks().base) / Page::bytes * 1024 + thread;
    return page(stacks(), stacks().base + number * Page::bytes);
  }

  Page& page(Object& object, Word address) {
    Word const number = address / Page::bytes - object.base / Page::bytes;
    auto const& table = object.tables[number / table_pages];
    return table.empty() || !table[number % table_pages] ? new_page(object, number)
                                                         : *table[number % table_pages];
  }

  /// Those of an aligned access.
  std::span<Cell> cells(Page& page, int at, int size) {
    if (page.cells.empty() || size >> page.cell_shift == 0) divide(page, size);
    return std::span(page.cells).subspan(at >> page.cell_shift, size >> page.cell_shift);
  }

  /// It makes no page, so a large array can be read in pieces. `offset` is a multiple of a page.
  static void read(Object const& object, std::int64_t offset, std::span<std::byte> to);
  [[nodiscard]] static std::int64_t defined_bytes(Object const& object);
  /// Those that were read plus those that were written.
  [[nodiscard]] std::int64_t global_bytes_moved() const;

  /// Shared and local memory become uninitialised.
  void begin_block();
  void forget_accesses();
  /// For memory that is kept elsewhere.
  void charge(std::int64_t bytes);
  [[nodiscard]] std::int64_t taken() const { return taken_; }
  void refund(std::int64_t bytes) { taken_ -= bytes; }

 private:
  static constexpr Word small_region = first_local_address;
  static constexpr std::size_t table_pages = 1024;

  Page& new_page(Object& object, Word number);
  void divide(Page& page, int size);

  std::int64_t budget_;
  std::int64_t taken_ = 0;
  std::deque<Object> objects_;
  std::vector<Object*> small_;
  std::vector<Object*> large_ = {nullptr};
};

}  // namespace transom::check

// A cubin is an ELF file. With -lineinfo, a DWARF line program maps its instructions to lines of the PTX.
#include <elf.h>

#include <array>

#include "learn/check/compile/compile.hpp"

namespace transom::check {
namespace {

/// Past the end it reads zeros.
struct ByteReader {
  std::string_view rest;

  void skip(std::size_t bytes) { rest.remove_prefix(std::min(bytes, rest.size())); }

  template <class T>
  T take() {
    T value{};
    if (rest.size() >= sizeof value) rest.copy(reinterpret_cast<char*>(&value), sizeof value);
    skip(sizeof value);
    return value;
  }

  std::int64_t take_leb128(bool is_signed = false) {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 56; shift += 7) {
      auto const byte = take<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80)
        return static_cast<std::int64_t>(is_signed && byte >= 0x40 ? value | ~0ULL << (shift + 7) : value);
    }
    return 0;
  }
};

ByteReader from(std::string_view bytes, std::size_t offset) {
  return {bytes.substr(std::min(offset, bytes.size()))};
}

std::vector<std::string_view> sections_named(std::string_view file, std::string_view prefix) {
  auto const header = from(file, 0).take<Elf64_Ehdr>();
  auto const section = [&](std::size_t at) {
    return from(file, header.e_shoff + at * header.e_shentsize).take<Elf64_Shdr>();
  };
  std::vector<std::string_view> found;
  for (std::size_t at = 0; at < header.e_shnum; ++at) {
    if (from(file, section(header.e_shstrndx).sh_offset + section(at).sh_name).rest.starts_with(prefix))
      found.push_back(from(file, section(at).sh_offset).rest.substr(0, section(at).sh_size));
  }
  return found;
}

/// The line from each address on.
std::map<std::int64_t, int> lines_of(ByteReader program) {
  program.skip(6);
  ByteReader header = program;
  program.skip(std::size_t{4} + header.take<std::uint32_t>());
  std::int64_t const step = header.take<std::uint8_t>();
  header.skip(1);
  int const line_base = header.take<std::int8_t>();  // NOLINT(bugprone-signed-char-misuse): it is a number.
  int const range = std::max<int>(header.take<std::uint8_t>(), 1);
  int const first_special = header.take<std::uint8_t>();

  enum { extended, copy, advance_address, advance_line, add_constant = 8, add_fixed };
  std::map<std::int64_t, int> lines;
  std::int64_t address = 0;
  int line = 1;
  while (!program.rest.empty()) {
    int const opcode = program.take<std::uint8_t>();
    if (opcode >= first_special) {
      address += (opcode - first_special) / range * step;
      lines[address] = line += line_base + (opcode - first_special) % range;
    } else if (opcode == extended) {
      auto const bytes = static_cast<std::size_t>(program.take_leb128());
      if (program.rest.starts_with('\1') && bytes < program.rest.size()) return {};  // A second sequence.
      program.skip(bytes);
    } else if (opcode == copy) {
      lines[address] = line;
    } else if (opcode == advance_line) {
      line += static_cast<int>(program.take_leb128(true));
    } else if (opcode == advance_address || opcode == add_constant || opcode == add_fixed) {
      address += opcode == add_fixed         ? program.take<std::uint16_t>()
                 : opcode == advance_address ? program.take_leb128() * step
                                             : (255 - first_special) / range * step;
    } else {
      for (int count = from(header.rest, opcode - 1).take<std::uint8_t>(); count > 0; --count)
        program.take_leb128();
    }
  }
  return lines;
}

}  // namespace

std::map<int, MachineAccesses> machine_accesses_in(std::string_view cubin) {
  std::vector const code = sections_named(cubin, ".text.");
  std::vector const programs = sections_named(cubin, ".nv_debug_line_sass");
  if (code.size() != 1 || programs.size() != 1) return {};
  std::map const lines = lines_of({programs[0]});
  std::map<int, MachineAccesses> accesses;
  for (std::size_t address = 0; address < code[0].size(); address += 16) {
    // Since Volta, loads and stores of each memory have these opcodes, and their size in bits 73 to 75.
    auto const [low, high] = from(code[0], address).take<std::array<std::uint64_t, 2>>();
    auto const after = lines.upper_bound(static_cast<std::int64_t>(address));
    if (after == lines.begin()) continue;
    std::uint64_t const opcode = low & 0x1ff;
    if (opcode == 0x18c && (high >> 24 & 15) == 13)  // ATOMS.POPC.INC, since Ampere.
      accesses[std::prev(after)->second].counts_lanes = true;
    if (opcode < 0x180 || opcode > 0x188 || opcode == 0x182) continue;
    int const bytes = std::array{1, 1, 2, 2, 4, 8, 16, 16}[high >> 9 & 7];
    MachineAccesses& made = accesses[std::prev(after)->second];
    made = {made.count + 1, made.bytes + bytes, std::max(made.widest, bytes)};
  }
  return accesses;
}

}  // namespace transom::check

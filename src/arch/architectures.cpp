#include "arch/architectures.hpp"
#include <fmt/core.h>
#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <optional>
#include <span>
#include <sstream>
#include "os/fail.hpp"

namespace transom::arch {
namespace {

using hardware::Architecture;
using hardware::Vendor;

/// Of one multiprocessor. Registers are counted in 1024s, and shared memory in KiB.
struct Row {
  int version;
  int warps;
  int blocks;
  int registers;
  int shared;
  int multiprocessors;
};

// clang-format off
constexpr Row nvidia_rows[] = {
  // version warps blocks registers shared multiprocessors
    {10,     24,    8,      8,       16,    16},
    {11,     24,    8,      8,       16,    16},
    {12,     32,    8,     16,       16,    12},
    {13,     32,    8,     16,       16,    30},
    {20,     48,    8,     32,       48,    16},
    {21,     48,    8,     32,       48,     8},
    {30,     64,   16,     64,       48,     8},
    {32,     64,   16,     64,       48,     1},
    {35,     64,   16,     64,       48,    15},
    {37,     64,   16,    128,      112,    13},
    {50,     64,   32,     64,       64,     5},
    {52,     64,   32,     64,       96,    24},
    {53,     64,   32,     64,       64,     2},
    {60,     64,   32,     64,       64,    56},
    {61,     64,   32,     64,       96,    30},
    {62,     64,   32,     64,       64,     2},
    {70,     64,   32,     64,       96,    80},
    {72,     64,   32,     64,       96,     8},
    {75,     32,   16,     64,       64,    72},
    {80,     64,   32,     64,      164,   108},
    {86,     48,   16,     64,      100,    84},
    {87,     48,   16,     64,      164,    16},
    {88,     48,   16,     64,      100,    12},
    {89,     48,   24,     64,      100,   142},
    {90,     64,   32,     64,      228,   132},
    {100,    64,   32,     64,      228,   148},
    {101,    48,   24,     64,      228,    20},
    {103,    64,   32,     64,      228,   148},
    {110,    48,   24,     64,      228,    20},
    {120,    48,   24,     64,      100,   188},
    {121,    48,   24,     64,      100,    48},
};

/// A row holds for the versions up to the next row's.
constexpr Row amd_rows[] = {
  // version warps blocks registers shared multiprocessors
    {0x900,  40,   16,     64,       64,    64},
    {0x908,  40,   16,     64,       64,   120},
    {0x90a,  32,   16,    128,       64,   110},
    {0x90c,  40,   16,     64,       64,     8},
    {0x940,  32,   16,    128,       64,   304},
    {0x950,  32,   16,    128,      160,   256},
    {0x1010, 80,   32,    128,      128,    20},
    {0x1030, 64,   32,    128,      128,    40},
    {0x1100, 64,   32,    192,      128,    48},
    {0x1102, 64,   32,    128,      128,    16},
    {0x1151, 64,   32,    192,      128,    20},
    {0x1152, 64,   32,    128,      128,     4},
    {0x1200, 64,   32,    192,      128,    32},
};
// clang-format on

constexpr int amd_versions[] = {0x900,  0x902,  0x904,  0x906,  0x908,  0x909,  0x90a,  0x90c,  0x940,
                                0x941,  0x942,  0x950,  0x1010, 0x1011, 0x1012, 0x1013, 0x1030, 0x1031,
                                0x1032, 0x1033, 0x1034, 0x1035, 0x1036, 0x1100, 0x1101, 0x1102, 0x1103,
                                0x1150, 0x1151, 0x1152, 0x1153, 0x1200, 0x1201};

Row const& row_of(Vendor vendor, int version) {
  auto const rows = vendor == Vendor::amd ? std::span<Row const>(amd_rows) : nvidia_rows;
  auto const later = std::ranges::upper_bound(rows, version, {}, &Row::version);
  return later == rows.begin() ? rows.front() : later[-1];
}

Architecture amd_architecture(int version) {
  Row const& row = row_of(Vendor::amd, version);
  int const warp_size = version < 0x1000 ? 64 : 32;
  // On gfx90a and its successors, the accumulators of the matrix cores are ordinary registers too.
  bool const has_accumulators = warp_size == 64 && row.registers == 128;
  int const unit_per_thread = warp_size == 64 ? row.registers / 16 : version < 0x1030 ? 8 : row.registers / 8;
  int const shared_per_block = (version == 0x950 ? 160 : 64) * 1024;
  return {.name = fmt::format("gfx{:x}", version),
          .vendor = Vendor::amd,
          .version = version,
          .warp_size = warp_size,
          .max_grid = {INT32_MAX, 65535, 65535},
          .max_block = {1024, 1024, 1024},
          .max_threads_per_block = 1024,
          .max_threads_per_multiprocessor = row.warps * warp_size,
          .max_blocks_per_multiprocessor = row.blocks,
          .registers_per_multiprocessor = row.registers * 1024,
          .max_registers_per_block = row.registers * 1024,
          .max_registers_per_thread = has_accumulators ? 512 : 256,
          .register_unit = unit_per_thread * warp_size,
          .register_partitions = 4,
          .shared_bytes_per_multiprocessor = row.shared * 1024,
          .shared_bytes_per_block = shared_per_block,
          .max_shared_bytes_per_block = shared_per_block,
          .shared_unit = version == 0x950 ? 1280 : 512,
          .banks = version == 0x950 ? 64 : 32,
          .sector_bytes = version < 0x940 ? 64 : 128};
}

/// In lower case, with nothing between the words. `#` is any digit, and `+` one from 5 up.
constexpr auto cards = std::to_array<std::pair<std::string_view, std::string_view>>(
    {// clang-format off
    {"k20", "sm_35"}, {"k40", "sm_35"}, {"k80", "sm_37"}, {"m40", "sm_52"}, {"m60", "sm_52"}, {"gtx9##", "sm_52"},
    {"p100", "sm_60"}, {"p4", "sm_61"}, {"p40", "sm_61"}, {"gtx10##", "sm_61"}, {"v100", "sm_70"}, {"titanv", "sm_70"},
    {"t4", "sm_75"}, {"gtx16##", "sm_75"}, {"rtx20+0", "sm_75"}, {"a100", "sm_80"}, {"a800", "sm_80"}, {"a30", "sm_80"},
    {"a10", "sm_86"}, {"a40", "sm_86"}, {"rtx30+0", "sm_86"}, {"rtxa####", "sm_86"}, {"a#000", "sm_86"},
    {"l4", "sm_89"}, {"l40", "sm_89"}, {"rtx40+0", "sm_89"}, {"rtx##00ada", "sm_89"}, {"h100", "sm_90"}, {"h200", "sm_90"},
    {"h800", "sm_90"}, {"h20", "sm_90"}, {"gh200", "sm_90"}, {"b100", "sm_100"}, {"b200", "sm_100"}, {"gb200", "sm_100"},
    {"b300", "sm_103"}, {"gb300", "sm_103"}, {"rtx50+0", "sm_120"}, {"rtxpro####", "sm_120"}, {"gb10", "sm_121"},
    {"mi50", "gfx906"}, {"mi60", "gfx906"}, {"mi100", "gfx908"}, {"mi2##", "gfx90a"}, {"mi300", "gfx942"},
    {"mi325", "gfx942"}, {"mi35#", "gfx950"}, {"rx6800", "gfx1030"}, {"rx69#0", "gfx1030"}, {"rx7900", "gfx1100"},
    {"rx9070", "gfx1201"}});
// clang-format on

/// Takes the words of a name such as "NVIDIA A100-SXM4-80GB" until they make a card's, and perhaps some
/// letters.
std::optional<std::string> architecture_of_card(std::string name) {
  std::ranges::replace_if(name, [](char letter) { return letter == '-' || letter == '_'; }, ' ');
  std::istringstream words(name);
  std::string model;
  for (std::string word; words >> word;) {
    if (std::ranges::count(std::array{"nvidia", "geforce", "tesla", "amd", "radeon", "instinct"}, word) == 0)
      model += word;
    for (auto const& [card, architecture] : cards) {
      auto const fits = [](char wanted, char given) {
        return wanted == given ||
               (given >= (wanted == '#' ? '0' : '5') && given <= '9' && (wanted == '#' || wanted == '+'));
      };
      if (std::ranges::mismatch(card, model, fits).in1 == card.end() &&
          model.find_first_of("0123456789", card.size()) == std::string::npos)
        return std::string(architecture);
    }
  }
  return std::nullopt;
}

/// The table's spelling of a name. A suffix only selects instructions, and a generation stands for its first.
std::string canonical_name(std::string name) {
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (std::optional<std::string> const found = architecture_of_card(name)) return *found;
  if (name.starts_with("gfx")) {
    if (name == "gfx10") return "gfx1010";
    if (name == "gfx9" || name == "gfx11" || name == "gfx12") return name + "00";
    return name.substr(0, name.find(':'));
  }
  if (name.size() > 2 && name[name.size() - 2] == '.') return "sm_" + name.erase(name.size() - 2, 1);
  if (name.ends_with('a') || name.ends_with('f')) name.pop_back();
  return name;
}

}  // namespace

Architecture nearest_cuda_architecture(int capability) {
  Row const& row = row_of(Vendor::nvidia, capability);
  bool const is_first = capability < 20;
  bool const is_early_tegra = capability == 32 || capability == 53 || capability == 62;
  int const threads = is_first ? 512 : 1024;
  int const shared_per_block = std::min(row.shared, 48) * 1024;
  int const reserved_shared = capability >= 80 ? 1024 : 0;
  return {
      .name = fmt::format("sm_{}", capability),
      .vendor = Vendor::nvidia,
      .version = capability,
      .warp_size = 32,
      .max_grid = {capability < 30 ? 65535 : INT32_MAX, 65535, is_first ? 1 : 65535},
      .max_block = {threads, threads, 64},
      .max_threads_per_block = threads,
      .max_threads_per_multiprocessor = row.warps * 32,
      .max_blocks_per_multiprocessor = row.blocks,
      .registers_per_multiprocessor = row.registers * 1024,
      .max_registers_per_block = std::min(row.registers, is_early_tegra ? 32 : 64) * 1024,
      .max_registers_per_thread = is_first ? 124 : (capability <= 30 ? 63 : 255),
      .register_unit = is_first ? row.registers * 32 : (capability < 30 ? 64 : 256),
      .register_partitions = capability < 30 || capability == 60 ? 2 : 4,
      .shared_bytes_per_multiprocessor = row.shared * 1024,
      .shared_bytes_per_block = shared_per_block,
      .max_shared_bytes_per_block = capability < 70 ? shared_per_block : row.shared * 1024 - reserved_shared,
      .reserved_shared_bytes = reserved_shared,
      .shared_unit = is_first ? 512 : (capability < 30 || capability >= 80 ? 128 : 256),
      .banks = is_first ? 16 : 32,
      .sector_bytes = 32};
}

std::vector<Architecture> known_architectures() {
  std::vector<Architecture> known;
  for (Row const& row : nvidia_rows) known.push_back(nearest_cuda_architecture(row.version));
  for (int const version : amd_versions) known.push_back(amd_architecture(version));
  return known;
}

Architecture nearest_amd_architecture(std::string const& target) {
  return amd_architecture(static_cast<int>(std::strtol(target.c_str() + 3, nullptr, 16)));
}

int typical_multiprocessors(Architecture const& architecture) {
  return row_of(architecture.vendor, architecture.version).multiprocessors;
}

}  // namespace transom::arch

namespace transom::hardware {

Architecture architecture(std::string_view name) {
  std::string const wanted = arch::canonical_name(std::string(name));
  std::string names;
  for (Architecture const& known : arch::known_architectures()) {
    if (known.name == wanted) return known;
    names += (names.empty() ? "" : ", ") + known.name;
  }
  fail(ErrorCode::invalid_argument,
       "'{}' is not a known architecture. Those are {}; sm_90 is also 9.0, sm_90a or H100", name, names);
}

}  // namespace transom::hardware

namespace transom::arch {
namespace {

/// Later generations dropped `wgmma` again.
TensorCores tensor_cores_of(hardware::Architecture const& architecture) {
  if (architecture.vendor != hardware::Vendor::nvidia || architecture.version < 80) return TensorCores::none;
  return architecture.version == 90 ? TensorCores::warpgroup : TensorCores::warp;
}

}  // namespace

GpuLimits limits_of(hardware::Architecture const& architecture) {
  return {architecture, architecture.name, typical_multiprocessors(architecture),
          tensor_cores_of(architecture),
          architecture.vendor == hardware::Vendor::nvidia && architecture.version >= 90};
}

GpuLimits h100() { return limits_of(nearest_cuda_architecture(90)); }

}  // namespace transom::arch

#include "gpu/map/program.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "core/dtypes.hpp"
#include "expr/ir/interpreter.hpp"
#include "gpu/tile/lanes.hpp"

namespace transom::gpu {
namespace {

using expr::Instruction;
using expr::Program;
using namespace kernels;

int instruction_size(Program const& program, Instruction const& instruction) {
  if (arity(instruction.op) == 0) return 0;
  Type const type = program.argument_type(instruction);
  bool const complex = is_complex(type);
  int const scale = (complex ? 8 : 1) * (size_of(type) == (complex ? 16 : 8) ? 2 : 1);
  return scale * (complex && instruction.op == Op::abs ? 4 : traits_of(instruction.op).cost);
}

}  // namespace

Routine::Routine(Program const& whole, std::map<int, int> wanted) : results(std::move(wanted)) {
  std::vector<int> values;
  values.reserve(results.size());
  for (auto const& [place, value] : results) values.push_back(value);
  program = expr::subprogram(whole, values);
  for (auto next = values.begin(); auto& [place, value] : results) value = *next++;
}

Value KernelProgram::Total::identity() const {
  return expr::convert(term, accumulator, expr::identity_of(reduction, term));
}

KernelProgram::KernelProgram(Program const& map) : stores{map.type()}, is_map(true) {
  routines[last_routine] = {map, {{0, static_cast<int>(map.instructions.size()) - 1}}};
}

int code_size(Program const& program) {
  int size = 0;
  for (Instruction const& instruction : program.instructions) size += instruction_size(program, instruction);
  return size;
}

int words_per_thread(Program const& program) {
  constexpr int code_budget = 1024;
  return static_cast<int>(
      std::bit_floor<unsigned>(std::clamp(code_budget / (code_size(program) + 1), 1, max_thread_words)));
}

int program_registers(Program const& program, Tile const& tile) {
  int const totals = divide_up(accumulator_bytes(tile), 4) << std::popcount(tile.reduction.kept_words);
  // Sixteen bytes are unpacked together, into the totals' registers if there are many.
  int const reducing =
      totals != 0 && vector_words(tile) == max_vector_bytes ? std::max(2 * totals, 8) + 2 : 2 * totals;
  return 4 * tile.operand_count + std::min(code_size(program) / 2, 64) + reducing;
}

int fusion_registers(KernelProgram const& body, Tile const& tile) {
  // Loads give their registers up to what is made of them.
  Chain const& chain = tile.chain;
  int const kept = chain.kept_registers * live_passes(tile) * vector_words(tile);
  int spanning = 0;
  for (int which = 0; which < tile.reduction.totals; ++which) {
    spanning += (has_bit(tile.reduction.rounding, which) ? 2 : 1) *
                    divide_up(tile.reduction.accumulator_bytes[which], 4)
                << std::popcount(tile.reduction.kept_words);
  }
  for (Place const& place : std::span(chain.broadcasts, chain.broadcast_count))
    spanning +=
        (3 * divide_up(place.bytes, 4) << std::popcount(chain.exchanges[place.exchange].kept_words)) / 2;
  int const working = 16 + std::min(code_size(body.routines.at(last_routine).program) / 4, 8);
  return std::max(working + std::max(loading_registers(tile), kept) + spanning,
                  body.totals.empty() ? 40 : 64);
}

int resident_blocks(KernelProgram const& body, Tile const& tile, arch::GpuLimits const& gpu) {
  return resident_blocks(tile, gpu,
                         !does_several_things(tile)
                             ? program_registers(body.routines.at(last_routine).program, tile)
                             : fusion_registers(body, tile) - loading_registers(tile) - 8);
}

}  // namespace transom::gpu

#include "support.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <limits>

#include "core/dtypes.hpp"
#include "cpu/reduce/reduce.hpp"
#include "expr/ir/interpreter.hpp"
#include "expr/ir/promotion.hpp"
#include "math/apply.hpp"
#include "support/guarded_buffer.hpp"

namespace transom::test {
namespace {

INSTANTIATE_TEST_SUITE_P(Target, CpuKernels, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](auto const& target) { return std::string(hwy::TargetName(target.param)); });

expr::Value value_of(Type type, double number) {
  return expr::convert(Type::float64, type, math::pack(number));
}

/// Ends of ranges, shift counts, and numbers around which rounding changes.
double special_number(Random& random) {
  using Limits = std::numeric_limits<double>;
  double const sign = random() % 2 == 0 ? 1 : -1;
  switch (random() % 8) {
    case 0:
      return sign *
             std::array{0.0, Limits::infinity(), Limits::quiet_NaN(), Limits::denorm_min()}[random() % 4];
    case 1:
    case 2:
      return sign * (std::ldexp(1.0, static_cast<int>(random() % 66)) +
                     static_cast<double>(between(random, -2, 2)) / 2);
    case 3:
      return sign * std::ldexp(static_cast<double>(between(random, 1, 4096)),
                               static_cast<int>(between(random, -160, 10)));
    default:
      return sign * static_cast<double>(random() % (random() % 2 == 0 ? 4 : 70));
  }
}

/// Calls `visit(offset)` for each element.
template <class Visit>
void for_each_offset(Dims const& shape, Placement const& placement, Visit const& visit) {
  std::vector<std::int64_t> offsets = {placement.first};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    std::size_t const inner = offsets.size();
    if (placement.strides[axis] == 0) continue;
    offsets.resize(inner * shape[axis]);
    for (std::size_t at = inner; at < offsets.size(); ++at)
      offsets[at] = offsets[at - inner] + placement.strides[axis];
  }
  std::ranges::for_each(offsets, visit);
}

std::vector<std::byte> make_data(Problem const& problem, Type type, Placement const& placement, Data data,
                                 std::uint64_t seed) {
  std::vector<std::byte> bytes(placement.bytes);
  fill_random(bytes, seed);
  Random random(seed);
  std::array<expr::Value, 256> values{};
  for (expr::Value& value : values) {
    auto const number = [&] {
      return data == Data::any_bits ? special_number(random) : static_cast<double>(between(random, -3, 3));
    };
    value = expr::convert(Type::complex128, type, math::pack(math::Complex<double>{number(), number()}));
  }
  for_each_offset(problem.shape, placement, [&](std::int64_t offset) {
    std::uint64_t const bits = random();
    if (data == Data::small_whole || bits >> 63 != 0)
      std::memcpy(&bytes[offset], &values[bits % 256], size_of(type));
  });
  return bytes;
}

std::string describe(Problem const& problem) {
  std::string text =
      fmt::format("shape {} to {} with strides {} at {}", to_string(problem.shape), name_of(problem.out_type),
                  to_string(problem.out.strides), problem.out.first);
  for (Problem::Input const& input : problem.inputs) {
    text += fmt::format("\n  input with strides {} at {}", to_string(input.placement.strides),
                        input.placement.first);
  }
  for (auto const& [op, type, arguments, index, constant] : problem.program.instructions) {
    text += fmt::format("\n  {} {} of {} {} {}", name_of(type), name_of(op), arguments[0], arguments[1],
                        arguments[2]);
  }
  return text;
}

/// Returns the output's buffer. `contents` are the output's and then the inputs'.
std::vector<std::byte> run_guarded(Problem const& problem,
                                   std::vector<std::vector<std::byte>> const& contents,
                                   GuardedBuffer::Flush flush, Run const& run) {
  std::deque<GuardedBuffer> buffers;
  for (auto const& bytes : contents)
    std::ranges::copy(bytes, buffers.emplace_back(bytes.size(), flush).data());
  std::vector<ConstView> inputs;
  inputs.reserve(problem.inputs.size());
  for (auto const& [type, placement, buffer] : problem.inputs) {
    inputs.emplace_back(buffers[buffer + 1].data() + placement.first, to_dtype(type), problem.shape,
                        placement.strides);
  }
  View const out(buffers[0].data() + problem.out.first, to_dtype(problem.out_type), problem.out_shape,
                 problem.out.strides);
  run(problem.out_shape == problem.shape ? make_loop_nest(out, inputs)
                                         : make_reduction_nest(out, problem.shape, inputs));
  return {buffers[0].bytes().begin(), buffers[0].bytes().end()};
}

}  // namespace

cpu::Tuning random_tuning(Random& random) {
  return {.threads = static_cast<int>(between(random, 1, 3)),
          .tasks = between(random, 1, 5),
          .staged = between(random, 0, 3) != 0,
          .streaming = between(random, 0, 3) != 0,
          .tile_bytes = between(random, 2, 3) << between(random, 5, 13),
          .run_bytes = std::int64_t{1} << between(random, 4, 12),
          .panel_rows = std::int64_t{1} << between(random, 0, 11)};
}

std::size_t reduce_on_cpu(expr::Reduction const& step, std::optional<cpu::Tuning> const& tuning) {
  std::vector<std::byte> memory;
  auto const scratch = [&](std::size_t bytes) {
    memory.resize(bytes);
    return memory.data();
  };
  tuning ? cpu::reduce(step, scratch, *tuning) : cpu::reduce(step, scratch);
  return memory.size();
}

int Problem::input(Type type, Placement const& placement) {
  int const index = static_cast<int>(inputs.size());
  inputs.push_back({type, placement, index});
  program.instructions.push_back({.op = Op::input, .type = type, .index = index});
  return static_cast<int>(program.instructions.size()) - 1;
}

int Problem::scalar(Type type, double value) {
  program.instructions.push_back({.op = Op::scalar, .type = type, .index = static_cast<int>(scalars.size())});
  scalars.push_back(value_of(type, value));
  return static_cast<int>(program.instructions.size()) - 1;
}

int Problem::cast(int argument, Type type) {
  if (program.instructions[argument].type == type) return argument;
  program.instructions.push_back({.op = Op::cast, .type = type, .arguments = {argument}});
  return static_cast<int>(program.instructions.size()) - 1;
}

int Problem::apply(Op op, std::vector<int> const& arguments) {
  expr::Instruction instruction{.op = op, .type = program.instructions[arguments.back()].type};
  instruction.type = expr::result_type(op, instruction.type);
  std::ranges::copy(arguments, instruction.arguments.begin());
  program.instructions.push_back(instruction);
  return static_cast<int>(program.instructions.size()) - 1;
}

Placement Problem::dense(Type type, Dims const& shape, Dims const& order) {
  Placement placement{.strides = shape, .first = 0, .bytes = size_of(type)};
  for (std::size_t place = shape.size(); place-- > 0;) {
    std::size_t const axis = order.empty() ? place : order[place];
    placement.strides[axis] = shape[axis] == 1 ? 0 : placement.bytes;
    placement.bytes *= shape[axis];
  }
  return placement;
}

Type random_type(Random& random) { return static_cast<Type>(between(random, 0, computed_type_count - 1)); }

Problem random_problem(Random& random, std::int64_t most_elements, Type type) {
  Problem problem;
  problem.shape = problem.out_shape = random_shape(random, most_elements);
  problem.out_type = type;
  auto const operand = [&] {
    Type const own = random() % 2 == 0 ? type : random_type(random);
    if (random() % 8 == 0) return problem.cast(problem.scalar(own, 3), type);
    // Elements that overlap would not keep the values that they are given.
    Layout const layout = random() % 2 == 0                     ? Layout::dense
                          : is_integer(own) && is_integer(type) ? Layout::strided_or_broadcast
                                                                : Layout::strided;
    Dims shape = problem.shape;
    for (std::int64_t& extent : shape) extent = random() % 8 == 0 ? 1 : extent;
    Placement placement = random() % 3 == 0 ? Problem::dense(own, shape)
                                            : random_placement(random, shape, size_of(own), layout);
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      placement.strides[axis] *= shape[axis] == 1 ? 0 : 1;
    return problem.cast(problem.input(own, placement), type);
  };
  std::vector<int> pending;
  for (std::int64_t count = between(random, 1, random() % 2 == 0 ? 2 : expr::max_step_inputs); count > 0;
       --count) {
    pending.push_back(operand());
  }
  int result = pending.back();
  for (pending.pop_back(); !pending.empty(); pending.pop_back()) {
    int const other = pending.back();
    Op const op = type == Type::boolean ? Op::bit_xor : random() % 2 == 0 ? Op::add : Op::subtract;
    // A value that is used twice must keep its register in between.
    if (random() % 3 == 0)
      result = problem.apply(Op::where, {problem.apply(Op::less, {result, other}), result, other});
    result = problem.apply(op, {other, result});
  }
  return problem;
}

testing::AssertionResult agree(Problem const& problem, Data data, Run const& expected, Run const& actual,
                               Judge const& same) {
  std::vector<std::vector<std::byte>> contents(1, std::vector<std::byte>(problem.out.bytes));
  fill_random(contents[0], 0);
  for (auto const& input : problem.inputs)
    contents.push_back(make_data(problem, input.type, input.placement, data, contents.size()));

  std::vector<std::byte> const wanted =
      run_guarded(problem, contents, GuardedBuffer::Flush::with_end, expected);
  for (auto const flush : {GuardedBuffer::Flush::with_end, GuardedBuffer::Flush::with_start}) {
    std::vector<std::byte> got = run_guarded(problem, contents, flush, actual);
    if (std::memcmp(got.data(), wanted.data(), got.size()) == 0) continue;
    std::size_t const size = size_of(problem.out_type);
    for_each_offset(problem.out_shape, problem.out, [&](std::int64_t offset) {
      std::array<expr::Value, 2> values{};
      std::memcpy(&values[0], &wanted[offset], size);
      std::memcpy(&values[1], &got[offset], size);
      if (same(problem.out_type, values[0], values[1])) std::memcpy(&got[offset], &wanted[offset], size);
    });
    auto const wrong = std::ranges::mismatch(wanted, got).in1 - wanted.begin();
    if (wrong < std::ssize(wanted))
      return testing::AssertionFailure() << "output byte " << wrong << " is wrong for " << describe(problem);
  }
  return testing::AssertionSuccess();
}

}  // namespace transom::test

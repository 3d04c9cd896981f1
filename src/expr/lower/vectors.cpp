#include "expr/lower/vectors.hpp"

#include <algorithm>

#include "expr/lower/align.hpp"
#include "math/value.hpp"

namespace transom::expr {
namespace {

constexpr std::int64_t widest_word = 8;

Type unsigned_of(std::size_t bytes) { return to_type({DType::Kind::unsigned_integer, bytes}).value(); }

/// The array of the widest aligned words that hold one of `all` and nothing but others of them.
Strided widened(Strided const& array, std::span<Strided const> all) {
  auto const size = static_cast<std::int64_t>(array.dtype.size());
  if (!to_type(array.dtype) || array.dtype == boolean || !array.is_aligned()) return array;
  for (std::int64_t bytes = widest_word; bytes > size; bytes /= 2) {
    Strided wide = array;
    wide.dtype = to_dtype(unsigned_of(bytes));
    wide.offset &= -bytes;
    bool is_full = wide.is_aligned() && std::ranges::count(array.strides, bytes) != 0;
    Strided member = array;
    for (member.offset = wide.offset; member.offset < wide.offset + bytes; member.offset += size)
      is_full = is_full && std::ranges::count(all, member) != 0;
    if (is_full) return wide;
  }
  return array;
}

int converted(Step& step, Op op, int value, Type type) {
  if (step.program.instructions[value].type == type) return value;
  return step.compute({.op = op, .type = type, .arguments = {value}});
}

int shifted(Step& step, Op op, int value, std::int64_t bytes) {
  if (bytes == 0) return value;
  Type const type = step.program.instructions[value].type;
  int const bits = step.compute(
      {.op = Op::constant, .type = type, .constant = math::pack(static_cast<unsigned>(8 * bytes))});
  return step.compute({.op = op, .type = type, .arguments = {value, bits}});
}

int load_part(Step& step, Strided const& array, Strided const& wide) {
  if (wide == array) return step.load(array);
  int const part = shifted(step, Op::shift_right, step.load(wide), array.offset - wide.offset);
  return converted(step, Op::view, converted(step, Op::cast, part, unsigned_of(array.dtype.size())),
                   to_type(array.dtype).value());
}

void store_part(Step& step, int value, Strided const& array, Strided const& wide) {
  Type const type = to_type(wide.dtype).value();
  int const bits =
      converted(step, Op::cast, converted(step, Op::view, value, unsigned_of(array.dtype.size())), type);
  int const part = shifted(step, Op::shift_left, bits, array.offset - wide.offset);
  auto const begun = std::ranges::find(step.results, wide, &Step::Result::target);
  if (begun == step.results.end()) return step.results.push_back({part, wide});
  begun->value = step.compute({.op = Op::bit_or, .type = type, .arguments = {begun->value, part}});
}

}  // namespace

Step with_wide_words(Step step) {
  std::vector<Strided> stores;
  for (Step::Result const& result : step.results) {
    if (!result.reduction) stores.push_back(result.target);
  }
  auto const has_neighbours = [](std::span<Strided const> all) {
    return std::ranges::any_of(all, [&](Strided const& array) { return widened(array, all) != array; });
  };
  if (step.kind != Step::Kind::program || !(has_neighbours(step.inputs) || has_neighbours(stores)))
    return step;

  Step wide{.inner = step.inner};
  std::vector<int> const values = wide.replay(step.program, [&](Instruction const& input) {
    if (input.index >= first_inner) return wide.compute(input);
    return load_part(wide, step.inputs[input.index], widened(step.inputs[input.index], step.inputs));
  });
  for (Step::Result& total : wide.inner) total.value = values[total.value];
  for (auto const& [value, target, reduction] : step.results) {
    Strided const whole = reduction ? target : widened(target, stores);
    whole == target ? wide.results.push_back({values[value], target, reduction})
                    : store_part(wide, values[value], target, whole);
  }
  return wide;
}

std::optional<Step> split_off_copy(Step& step) {
  constexpr std::int64_t many_elements = 1 << 20;  // Fewer are not worth a launch.
  constexpr std::int64_t vector_bytes = 16;
  if (!step.is_fusion() || !step.inner.empty() || size_of(step.shape()) < many_elements) return std::nullopt;
  auto const is_stored = [](Step::Result const& result) {
    return !result.reduction && repeating_axes(result.target.strides).none();
  };
  for (auto turned = step.results.begin(); turned != step.results.end(); ++turned) {
    auto const size = static_cast<std::int64_t>(turned->target.dtype.size());
    auto const is_odd = [&](std::int64_t stride) { return stride != size && stride % vector_bytes != 0; };
    auto const twin = std::ranges::find_if(step.results, [&](Step::Result const& other) {
      return is_stored(other) && other.value == turned->value && other.target.strides[0] == size;
    });
    if (size > 2 || !is_stored(*turned) || twin == step.results.end() || turned->target.strides[0] == size ||
        std::ranges::none_of(turned->target.strides, is_odd))
      continue;
    Step copy{.results = {{0, turned->target}}};
    copy.load(twin->target);
    step.results.erase(turned);
    follow(step, copy.inputs[0]);
    return copy;
  }
  return std::nullopt;
}

std::optional<Step> put_off_short_axis(Step& step, Steps& plan) {
  constexpr std::int64_t many_elements = 1 << 20;
  constexpr std::int64_t many_terms = 256;
  if (step.kind != Step::Kind::program || step.is_fusion() || !step.results[0].reduction ||
      step.inputs.size() != 1 || size_of(step.shape()) < many_elements)
    return std::nullopt;
  Step first = step;
  follow(first, first.inputs[0]);
  Strided const in = first.inputs[0];
  Step::Result result = first.results[0];
  Dims kept = in.shape;
  for (std::size_t axis = 1; axis < kept.size(); ++axis)
    kept[axis] = result.target.strides[axis] == 0 ? 1 : kept[axis];
  if (kept.size() < 3 || result.target.strides[0] != 0 || in.strides[1] != in.strides[0] * in.shape[0] ||
      in.strides[1] >= 32 || size_of(in.shape) < many_terms * size_of(kept))
    return std::nullopt;
  Strided const partial = add_temporary(plan, to_dtype(first.program.type()), kept, in.strides);
  first.results[0].target = partial;
  first.results[0].target.shape = in.shape;
  step = std::move(first);
  result.target.shape = kept;
  Step last{.results = {{0, result.target, result.reduction}}};
  last.load(partial);
  return last;
}

std::optional<Step> with_terms_joined(Step step, std::int64_t count) {
  if (step.is_fusion() || !step.results[0].reduction) return std::nullopt;
  follow(step, step.inputs[0]);
  Step::Result& result = step.results[0];
  if (result.target.strides[0] != 0 || step.shape()[0] % count != 0 || step.shape()[0] == count)
    return std::nullopt;
  Step joined;
  for (std::int64_t place = 0; place < count; ++place) {
    int const term = joined.replay(step.program, [&](Instruction const& input) {
      Strided slice = step.inputs[input.index];
      slice.offset += place * slice.strides[0];
      slice.strides[0] *= count;
      slice.shape[0] /= count;
      return joined.load(slice);
    })[result.value];
    if (place == 0) {
      joined.results = {{term, result.target, result.reduction}};
      joined.results[0].target.shape[0] /= count;
      continue;
    }
    int& total = joined.results[0].value;
    total = joined.compute(
        {.op = combine_of(*result.reduction), .type = step.program.type(), .arguments = {total, term}});
  }
  return joined;
}

}  // namespace transom::expr

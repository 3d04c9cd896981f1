#include "expr/lower/align.hpp"

#include <algorithm>

#include "core/loop_nest.hpp"
#include "core/permutation.hpp"

namespace transom::expr {
namespace {

void insert_at(Dims& dims, std::size_t axis, std::int64_t value) {
  dims.push_back(value);
  std::rotate(dims.begin() + axis, dims.end() - 1, dims.end());
}

}  // namespace

void follow(Step& step, Strided const& lead) {
  Dims const given = lead.strides;
  Dims const order = axes_by_stride({.data = nullptr, .element_size = 0, .strides = given});
  for_each_array(step, [&](Strided& array) {
    for (std::size_t axis = 0; axis < given.size(); ++axis) {
      if (given[axis] >= 0) continue;
      array.offset += (array.shape[axis] - 1) * array.strides[axis];
      array.strides[axis] *= -1;
    }
    array.shape = permuted(array.shape, order);
    array.strides = permuted(array.strides, order);
  });
  for (std::size_t outer = order.size(); outer-- > 1;) {
    bool continues = true;
    for_each_array(step, [&](Strided const& array) {
      continues &= array.strides[outer] == array.strides[outer - 1] * array.shape[outer - 1];
    });
    if (!continues) continue;
    for_each_array(step, [&](Strided& array) {
      array.shape[outer - 1] *= array.shape[outer];
      for (Dims* const dims : {&array.shape, &array.strides}) {
        std::rotate(dims->begin() + outer, dims->begin() + outer + 1, dims->end());
        *dims = Dims(dims->begin(), dims->end() - 1);
      }
    });
  }
}

bool align(Step& a, Step& b) {
  for (std::size_t axis = 0; axis < a.shape().size(); ++axis) {
    std::int64_t const shorter = std::min(a.shape()[axis], b.shape()[axis]);
    Step& longer = a.shape()[axis] > shorter ? a : b;
    if (longer.shape()[axis] == shorter) continue;
    if (longer.shape()[axis] % shorter != 0) return false;
    for_each_array(longer, [&](Strided& array) {
      insert_at(array.shape, axis + 1, array.shape[axis] / shorter);
      insert_at(array.strides, axis + 1, array.strides[axis] * shorter);
      array.shape[axis] = shorter;
    });
  }
  return true;
}

void repeat(Step& step, std::int64_t times) {
  for_each_array(step, [&](Strided& array) {
    array.shape.push_back(times);
    array.strides.push_back(0);
  });
}

}  // namespace transom::expr

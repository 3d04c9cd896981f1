// The usual call has plain arrays of one library. This takes it from its arguments to a cached plan with
// no Python in between. It declines all else, mistakes included: the general route then says what is wrong.
#pragma once

#include <nanobind/nanobind.h>

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "exec/evaluate.hpp"
#include "python/native/plain_arrays.hpp"

namespace transom::python {

namespace nb = nanobind;

/// Nothing for an integer beyond 64 bits.
std::optional<Scalar> scalar_of(nb::handle number);

/// It remembers the results of one evaluation for the shapes that it has met, so that it need not type them.
class Shortcut {
 public:
  /// `given` is a dict of just the evaluation's names, or a tuple in their order. None if it declines.
  nb::object run(exec::Evaluation const& evaluation, nb::handle given, nb::handle out,
                 std::optional<DType> dtype);

 private:
  struct Results {
    std::vector<std::int64_t> key;
    std::vector<NewArray> each;
    bool is_tuple;
  };
  class Operands;

  std::shared_ptr<Results const> results_for(exec::Evaluation const& evaluation, Operands const& operands,
                                             std::optional<DType> dtype);

  std::vector<nb::object> names_;
  /// Shared with the calls that use them, since an allocator can run any Python code.
  std::unordered_map<std::uint64_t, std::shared_ptr<Results const>> known_;
};

void bind_shortcuts(nb::module_& module);

}  // namespace transom::python

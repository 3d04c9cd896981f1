// The results of a program, side by side in one block of bytes, as they lie in a file that holds several.
#pragma once

#include <string>
#include <vector>

#include "io/containers/member.hpp"
#include "io/format.hpp"
#include "transom/expression.hpp"

namespace transom::cli {

class PackedResults {
 public:
  /// Each takes the name that it was written as or assigned to, and otherwise `arr_0`, `arr_1` and so on.
  /// Throws `UsageError` if there are several and the format cannot hold them.
  PackedResults(Expression const& expression, std::vector<Expression::Result> const& results,
                io::Extension format);

  /// Empty for a single result, which is the block itself.
  [[nodiscard]] std::vector<io::PlacedMember> const& members() const { return members_; }
  /// That of a single result.
  [[nodiscard]] std::string const& name() const { return name_; }
  [[nodiscard]] Expression::Result const& block() const { return block_; }

  [[nodiscard]] std::vector<View> views_in(ConstView const& block) const;

 private:
  std::vector<io::PlacedMember> members_;
  std::string name_;
  Expression::Result block_;
};

}  // namespace transom::cli

#include "arrays/results.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "arrays/members.hpp"
#include "core/addressable.hpp"
#include "exec/evaluate.hpp"
#include "io/array.hpp"
#include "math/arithmetic.hpp"
#include "shared_options.hpp"

namespace transom::cli {

PackedResults::PackedResults(Expression const& expression, std::vector<Expression::Result> const& results,
                             io::Extension format)
    : block_(results[0]) {
  expr::Syntax const& syntax = exec::Evaluation::of(expression)->syntax();
  std::vector<std::string> names = syntax.result_names;
  if (names.size() != results.size()) names.assign(results.size(), "");
  if (results.size() == 1) {
    if (syntax.nodes[syntax.result].form != expr::Syntax::Form::operand) name_ = names[0];
    return;
  }
  if (!is_container(format))
    throw UsageError(fmt::format("the program has {} results; write them with -o x.npz or -o x.safetensors",
                                 results.size()));

  for (std::size_t at = 0; at < results.size(); ++at) {
    auto const& [shape, dtype] = results[at];
    std::string const name = names[at].empty() ? fmt::format("arr_{}", at) : names[at];
    if (name == "__metadata__" || std::ranges::count(members_, name, &io::PlacedMember::name) != 0)
      throw UsageError(fmt::format("'{}' cannot name result {}, as it is taken; assign that to another name",
                                   name, at + 1));
    members_.push_back({name, io::npy_dtype_of(dtype).value_or(io::NpyDType{"", dtype}), shape});
  }

  // Safetensors allows no gaps, so the widest elements come first, and all are aligned.
  std::vector<std::size_t> order(results.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t at) { return results[at].dtype.size(); });
  std::int64_t bytes = 0;
  for (std::size_t const at : order) {
    io::PlacedMember& member = members_[at];
    if (format == io::Extension::npz)
      bytes = math::round_up<std::int64_t>(
          bytes + std::ssize(io::format_npy_header(member.element, member.shape)), 256);
    member.offset = std::exchange(bytes, bytes + member.bytes());
    if (bytes > max_view_bytes) throw UsageError("the results together are too large to address");
  }
  block_ = {{bytes}, uint8};
}

std::vector<View> PackedResults::views_in(ConstView const& block) const {
  auto* const data = static_cast<std::byte*>(const_cast<void*>(block.data()));
  if (members_.empty()) return {{data, block.dtype(), block.shape(), block.byte_strides(), block.device()}};
  std::vector<View> views;
  views.reserve(members_.size());
  for (io::PlacedMember const& member : members_)
    views.emplace_back(data + member.offset, member.element.dtype, member.shape, block.device());
  return views;
}

}  // namespace transom::cli

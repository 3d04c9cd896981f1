// Rewrites steps whose arrays do not suit aligned vectors: interleaved slices, such as `x[..., 0::2]` and
// `x[..., 1::2]`, narrow transposes with odd rows, and reductions of a short axis.
#pragma once

#include "expr/lower/steps.hpp"

namespace transom::expr {

/// Makes the inputs whose elements lie side by side one input of wider words, which the program takes apart.
/// It does the reverse for stores. A GPU can then move them in vectors.
[[nodiscard]] Step with_wide_words(Step step);

/// Takes out a store that turns narrow words into rows at odd addresses, if another store has the same
/// values, and gives the step that copies it from that one. The copy kernel writes whole sectors there, and a
/// fusion cannot.
[[nodiscard]] std::optional<Step> split_off_copy(Step& step);

/// A reduction along a short innermost axis, such as the colours of a pixel, and along a long outer one,
/// reads plain long rows if it keeps the first. This makes it do so, and gives the step that finishes it.
[[nodiscard]] std::optional<Step> put_off_short_axis(Step& step, Steps& plan);

/// A step that only reduces, with each so many neighbouring terms made one. It then reads such slices, and so
/// can join a step that does.
[[nodiscard]] std::optional<Step> with_terms_joined(Step step, std::int64_t count);

}  // namespace transom::expr

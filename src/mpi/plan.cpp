// The C++ API and the C ABI, which are each an exchange over a communicator.
#include <algorithm>

#include "capi/adapters.hpp"
#include "mpi/communicator.hpp"
#include "mpi/exchange/exchange.hpp"
#include "transom/mpi.h"
#include "transom/mpi.hpp"

struct transom_mpi_plan {
  transom_mpi_plan(MPI_Comm given, std::function<transom::exchange::Layout()> const& layout)
      : communicator(given), exchange(communicator, layout) {}

  void execute(std::function<transom::exchange::Arrays()> const& arrays) {
    transom::mpi::require_running("execute");
    exchange.run(arrays);
  }

  transom::mpi::Communicator communicator;
  transom::exchange::Exchange exchange;
};

namespace transom::mpi {

struct __attribute__((visibility("hidden"))) Plan::State : transom_mpi_plan {
  using transom_mpi_plan::transom_mpi_plan;
};

Block block(Dims const& shape, Dims const& grid, int rank) {
  auto const [begin, extents] = exchange::block_of(shape, grid, rank);
  return {begin, extents};
}

Plan::Plan(MPI_Comm communicator, Dims const& shape, Dims const& axes, Block const& in, Block const& out,
           PlanOptions const& options)
    : state_(std::make_unique<State>(communicator, [&]() -> exchange::Layout {
        return {shape, axes, {in.begin, in.shape}, {out.begin, out.shape}, options.memory};
      })) {}

Plan::~Plan() = default;
Plan::Plan(Plan&& other) noexcept = default;
Plan& Plan::operator=(Plan&& other) noexcept = default;

void Plan::execute(View const& out, ConstView const& in, Options const& options) {
  if (!state_) fail(ErrorCode::invalid_argument, "execute: the plan has been moved from");
  state_->execute([&] { return exchange::Arrays{out, in, options}; });
}

}  // namespace transom::mpi

using transom::capi::required;
using transom::capi::status_of;
using transom::capi::to_dims;

transom_status transom_mpi_make_block(transom_mpi_block* result, size_t axis_count, int64_t const* shape,
                                      int64_t const* grid, int rank) {
  return status_of([&] {
    auto const [begin, extents] =
        transom::mpi::block(to_dims(&required(shape, "block: shape"), axis_count),
                            to_dims(&required(grid, "block: grid"), axis_count), rank);
    std::ranges::copy(begin, required(result, "block: result").begin);
    std::ranges::copy(extents, result->shape);
  });
}

transom_status transom_mpi_plan_create(transom_mpi_plan** result, MPI_Comm communicator, size_t axis_count,
                                       int64_t const* shape, int64_t const* axes, transom_mpi_block const* in,
                                       transom_mpi_block const* out,
                                       transom_mpi_plan_options const* options) {
  auto const layout = [&]() -> transom::exchange::Layout {
    required(result, "plan: result");
    transom_mpi_plan_options const known =
        transom::capi::checked_fields(options, "plan", "TRANSOM_MPI_PLAN_OPTIONS_INIT");
    transom::Dims const extents = to_dims(&required(shape, "plan: shape"), axis_count);
    transom::Dims reversed;
    for (std::size_t axis = axis_count; axis-- > 0;) reversed.push_back(static_cast<std::int64_t>(axis));
    auto const box_of = [&](transom_mpi_block const& block) {
      return transom::exchange::Box{to_dims(block.begin, axis_count), to_dims(block.shape, axis_count)};
    };
    return {extents, axes != nullptr ? to_dims(axes, axis_count) : reversed, box_of(required(in, "plan: in")),
            box_of(required(out, "plan: out")), known.memory};
  };
  if (result != nullptr) *result = nullptr;
  return status_of([&] {
    auto plan = std::make_unique<transom_mpi_plan>(communicator, layout);
    required(result, "plan: result") = plan.release();
  });
}

transom_status transom_mpi_execute(transom_mpi_plan* plan, transom_view const* out, transom_view const* in,
                                   transom_options const* options) {
  return status_of([&] {
    std::optional<transom::capi::AdaptedOptions> adapted;
    required(plan, "execute: plan").execute([&] {
      return transom::exchange::Arrays{transom::capi::from_c(required(out, "execute: out")),
                                       transom::capi::from_c(required(in, "execute: in")),
                                       adapted.emplace(options, "execute").get()};
    });
  });
}

void transom_mpi_plan_destroy(transom_mpi_plan* plan) { delete plan; }

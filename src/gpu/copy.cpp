#include "gpu/copy.hpp"

#include "os/fail.hpp"

namespace transom::gpu {

void copy(Queue const& queue, LoopNest const& nest) {
  if (nest.rank() != 0) fail(ErrorCode::device_failure, "copy: there is no GPU kernel for this layout");
  queue.copy_bytes(nest.output().data, nest.input().data, nest.output().element_size);
}

}  // namespace transom::gpu

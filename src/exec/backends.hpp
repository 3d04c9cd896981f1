// The back ends of real devices. Their scratch comes from where the options say.
#pragma once

#include <forward_list>

#include "exec/device/memory.hpp"
#include "expr/lower/backend.hpp"
#include "gpu/runtime/queue.hpp"

namespace transom::exec {

class DeviceBackend : public expr::Backend {
 public:
  [[nodiscard]] std::byte* scratch(std::size_t bytes) final;

 protected:
  DeviceBackend(Device device, Options const& options) : device_(device), options_(options) {}

  [[nodiscard]] Options const& options() const { return options_; }

  /// Calls `work(scratch)`, and then frees what that took: a chain of matmuls needs no more than one does.
  template <class Work>
  void with_own_scratch(Work const& work) const {
    std::forward_list<device::Scratch> blocks;
    work([&](std::size_t bytes) { return add_block(blocks, bytes); });
  }

 private:
  std::byte* add_block(std::forward_list<device::Scratch>& blocks, std::size_t bytes) const;

  Device device_;
  Options const& options_;
  std::forward_list<device::Scratch> scratch_;
};

class CpuBackend final : public DeviceBackend {
 public:
  explicit CpuBackend(Options const& options) : DeviceBackend(Device::cpu(), options) {}

  [[nodiscard]] bool needs_aligned_elements() const override { return false; }
  void copy(LoopNest const& nest) override;
  void map(expr::Map const& step) override;
  void reduce(expr::Reduction const& step) override;
  void multiply(expr::Matmul const& matmul) override;
};

class GpuBackend final : public DeviceBackend {
 public:
  /// `queue` is for that device and `options.stream`.
  GpuBackend(gpu::Queue const& queue, Device device, Options const& options)
      : DeviceBackend(device, options), queue_(queue) {}

  [[nodiscard]] bool needs_aligned_elements() const override { return true; }
  void copy(LoopNest const& nest) override;
  void map(expr::Map const& step) override;
  void reduce(expr::Reduction const& step) override;
  void multiply(expr::Matmul const& matmul) override;

 private:
  gpu::Queue const& queue_;
};

}  // namespace transom::exec

// From the words of `--device` to a device. One that was asked for and is absent is an error, never a silent
// fallback.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "exec/device/inventory.hpp"
#include "transom/device.hpp"

namespace transom::device {

/// Whether `text` is auto, cpu, gpu, cuda[:N] or hip[:N]. Starts no driver.
bool is_device_name(std::string_view text);

/// `auto` is the CPU, since moving an array to a GPU costs more than transposing it; `gpu` is the least busy
/// of NVIDIA's GPUs, or else of AMD's, or of the kind that `$TRANSOM_GPU` names. Throws `invalid_argument`
/// for a bad name, and `device_unavailable`, with the reason, for a device that is absent.
Device choose(std::string_view text);

/// GPU 0 of the kind that `$TRANSOM_GPU` names, or else NVIDIA's. It starts no driver, so it may be absent.
Device first_gpu();

/// The least busy GPU that can be used, if there is one.
std::optional<Device> find_gpu();

/// The lowest load wins, and among loads that are about equal, the most free memory.
std::optional<Device> least_busy(std::span<DeviceInfo const> gpus);

}  // namespace transom::device

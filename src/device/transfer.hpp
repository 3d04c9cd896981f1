// Plain byte copies to, from and within a device. On the CPU each is a single-threaded `memcpy`.
#pragma once

#include <cstddef>

#include "transom/device.hpp"

namespace transom::device {

/// Host to `device`, after the work already on `stream`. Returns when the bytes have arrived.
void upload(void* to, void const* from, std::size_t bytes, Device device, void* stream = nullptr);

/// `device` to host, after the work already on `stream`. Returns when the bytes have arrived.
void download(void* to, void const* from, std::size_t bytes, Device device, void* stream = nullptr);

/// Within `device`, or between it and pinned memory. On a GPU it is only queued.
void copy_bytes(void* to, void const* from, std::size_t bytes, Device device, void* stream = nullptr);

/// `memset` on `device`. On a GPU it is only queued.
void fill_bytes(void* to, std::byte value, std::size_t bytes, Device device, void* stream = nullptr);

}  // namespace transom::device

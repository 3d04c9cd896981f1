// CUDA's words, and the host's side of kernels/dialect.cuh. Include it before any textbook kernel.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>

#include "learn/emulator/memory.hpp"

// NOLINTBEGIN(readability-identifier-naming,clang-diagnostic-reserved-*): these names are CUDA's.
#define __global__
#define __device__
#define __shared__

namespace transom::ladders {

struct Indices {
  unsigned x;
  unsigned y;
  unsigned z;
};

inline thread_local constinit Indices threadIdx{};
inline thread_local constinit Indices blockIdx{};
inline thread_local constinit Indices blockDim{};
inline thread_local constinit Indices gridDim{};

inline void __syncthreads() {
  Indices const own = threadIdx;
  emulator::barrier();
  threadIdx = own;
}

using emulator::use_loaded_values;

/// An index, and where in the source it stands.
struct Subscript {
  Subscript(long long index, emulator::Where place = emulator::Where::current())
      : value(index), where(place) {}

  long long value;
  emulator::Where where;
};

/// What `array[index]` gives, if it can be written.
template <class T>
struct Element {
  T* address;
  emulator::Where where;

  operator T() const { return emulator::read<T>(address, sizeof(T), where); }
  // NOLINTNEXTLINE(misc-unconventional-assign-operator)
  void operator=(T value) const { emulator::write(address, &value, sizeof(T), where); }
};

template <class T>
struct Global {
  T* data;

  Element<T> operator[](Subscript index) const { return {data + index.value, index.where}; }
};

template <class T>
struct Global<T const> {
  T const* data;

  T operator[](Subscript index) const {
    return emulator::read<T>(data + index.value, sizeof(T), index.where);
  }
};

/// For integers.
template <class T>
void atomicAdd(Global<T> total, T term, emulator::Where where = emulator::Where::current()) {
  if (emulator::begin_access(emulator::AccessKind::atomic, total.data, sizeof(T), true, where))
    std::atomic_ref(total.data->value) += term.value;
}
// NOLINTEND(readability-identifier-naming,clang-diagnostic-reserved-*)

/// Each thread declares the same arrays in the same order, before any barrier, and so finds the same ones.
inline thread_local constinit char* free_shared_memory = nullptr;

template <class T, int rows, int columns>
class Shared {
 public:
  Shared() : data_(reinterpret_cast<T*>(free_shared_memory)) {
    free_shared_memory += sizeof(T) * rows * columns;
  }

  Global<T> operator[](int row) const { return {data_ + row * columns}; }

 private:
  T* data_;
};

}  // namespace transom::ladders

// The kernels are at global scope, as they would be in a program of the user's own.
using transom::ladders::__syncthreads;  // NOLINT(clang-diagnostic-reserved-identifier)
using transom::ladders::blockDim;
using transom::ladders::blockIdx;
using transom::ladders::Global;
using transom::ladders::gridDim;
using transom::ladders::Shared;
using transom::ladders::threadIdx;

#include "learn/ladders/kernels/dialect.cuh"

/// One instruction reads 16 bytes at most.
template <class T>
Four<T> read_four(Global<T> row, transom::ladders::Subscript first) {
  using Piece = std::array<T, alignof(Four<T>) / sizeof(T)>;
  Four<T> four;
  for (std::size_t at = 0; at < 4; at += Piece{}.size()) {
    std::ranges::copy(transom::emulator::read<Piece>(row.data + first.value + at, sizeof(Piece), first.where),
                      four.at + at);
  }
  return four;
}

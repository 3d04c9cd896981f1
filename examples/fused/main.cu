// (A + B.T) * (B.T - A) by the three kernels of the fused ladder, with nothing of Transom but their source.
//
//   nvcc -O2 -o fused main.cu
//   ./fused input.txt
//
// The input is m and n, then A (m x n), then B (n x m), as integers of 64 bits. With no file it is standard
// input. The three results go to standard output, as in output.txt, and the four times to standard error.
#include <cuda_runtime.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "../../src/learn/ladders/kernels/fused.cuh"

namespace {

/// Unsigned, so that what overflows wraps. The bits are those of the signed result.
using Word = unsigned long long;
using Matrix = std::vector<Word>;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

class DeviceMatrix {
 public:
  explicit DeviceMatrix(Matrix const& values) {
    check(cudaMalloc(&data_, values.size() * sizeof(Word)));
    check(cudaMemcpy(data_, values.data(), values.size() * sizeof(Word), cudaMemcpyHostToDevice));
  }
  ~DeviceMatrix() { cudaFree(data_); }
  DeviceMatrix(DeviceMatrix const&) = delete;
  DeviceMatrix& operator=(DeviceMatrix const&) = delete;

  Word* data() const { return data_; }

 private:
  Word* data_ = nullptr;
};

long long read_number(std::istream& input, char const* what) {
  std::string word;
  if (!(input >> word)) throw std::runtime_error(std::string("the input ends before the end of ") + what);
  if (word.rfind("\xEF\xBB\xBF", 0) == 0) word.erase(0, 3);         // A byte order mark.
  if (word.rfind("\xE2\x88\x92", 0) == 0) word.replace(0, 3, "-");  // U+2212, as pasted from a PDF.
  long long value = 0;
  auto const [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc{} || end != word.data() + word.size())
    throw std::runtime_error("'" + word + "' in " + what + " is not an integer of 64 bits");
  return value;
}

/// It grows as it reads, so that a wrong size is an error and not a huge allocation.
Matrix read_matrix(std::istream& input, long long rows, long long columns, char const* name) {
  Matrix values;
  for (long long row = 0; row < rows; ++row) {
    for (long long column = 0; column < columns; ++column) values.push_back(read_number(input, name));
  }
  return values;
}

void write_matrix(char const* title, Matrix const& values, long long columns) {
  std::printf("%s\n", title);
  long long count = 0;
  for (Word const value : values)
    std::printf("%lld%c", static_cast<long long>(value), ++count % columns == 0 ? '\n' : ' ');
}

Matrix compute_on_cpu(Matrix const& a, Matrix const& b, long long m, long long n) {
  Matrix out(a.size());
  auto const start = std::chrono::steady_clock::now();
  for (long long row = 0; row < m; ++row) {
    for (long long column = 0; column < n; ++column) {
      Word const x = a[row * n + column];
      Word const y = b[column * m + row];
      out[row * n + column] = (x + y) * (y - x);
    }
  }
  std::chrono::duration<double, std::milli> const taken = std::chrono::steady_clock::now() - start;
  std::fprintf(stderr, "%-22s%12.4f ms\n", "CPU loop", taken.count());
  return out;
}

/// Events time the GPU's own work. The first launch also loads the kernel, so the second is the one timed.
template <class Launch>
float milliseconds_of(Launch const& launch) {
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  launch();
  check(cudaEventRecord(start));
  launch();
  check(cudaGetLastError());  // A launch returns at once, and with no status of its own.
  check(cudaEventRecord(stop));
  check(cudaEventSynchronize(stop));
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, stop));
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));
  return milliseconds;
}

unsigned blocks_for(long long count, long long each) {
  return static_cast<unsigned>((count + each - 1) / each);
}

bool run(std::istream& input) {
  long long const m = read_number(input, "the sizes");
  long long const n = read_number(input, "the sizes");
  if (m < 1 || n < 1) throw std::runtime_error("the sizes must be at least 1");
  Matrix const a = read_matrix(input, m, n, "A");
  Matrix const b = read_matrix(input, n, m, "B");
  if (std::string rest; input >> rest) throw std::runtime_error("'" + rest + "' follows the end of B");
  Matrix const expected = compute_on_cpu(a, b, m, n);

  DeviceMatrix const device_a(a);
  DeviceMatrix const device_b(b);
  bool all_right = true;
  auto const run_kernel = [&](char const* name, auto kernel, dim3 grid, dim3 block) {
    // Every element starts out wrong, so one that the kernel misses cannot pass.
    Matrix result = expected;
    for (Word& value : result) value = ~value;
    DeviceMatrix const out(result);
    float const milliseconds =
        milliseconds_of([&] { kernel<<<grid, block>>>(out.data(), device_a.data(), device_b.data(), m, n); });
    check(cudaMemcpy(result.data(), out.data(), result.size() * sizeof(Word), cudaMemcpyDeviceToHost));
    write_matrix(name, result, n);
    std::fprintf(stderr, "%-22s%12.4f ms  %s\n", name, milliseconds, result == expected ? "right" : "WRONG");
    all_right &= result == expected;
  };
  run_kernel("per_row_column_kernel", per_row_column_kernel<Word>, blocks_for(m, 1024), 1024);
  run_kernel("per_column_row_kernel", per_column_row_kernel<Word>, blocks_for(n, 1024), dim3(32, 32));
  // A grid's y ends at 65,535. The kernel only needs enough threads, so a taller grid is made wider.
  unsigned const height = std::min(blocks_for(m, 64), 65535U);
  run_kernel("per_element_kernel", per_element_kernel<Word>,
             dim3(blocks_for(n, 16) * blocks_for(blocks_for(m, 64), height), height), dim3(64, 16));
  return all_right && std::fflush(stdout) == 0;
}

}  // namespace

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  try {
    if (argc > 2) throw std::runtime_error("usage: fused [INPUT]");
    if (argc < 2) return run(std::cin) ? 0 : 1;
    std::ifstream file(argv[1]);
    if (!file) throw std::runtime_error(std::string("cannot open ") + argv[1]);
    return run(file) ? 0 : 1;
  } catch (std::exception const& error) {
    std::fprintf(stderr, "fused: %s\n", error.what());
    return 1;
  }
}

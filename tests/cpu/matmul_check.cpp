#include "matmul_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstring>
#include <optional>
#include <vector>

#include "cpu/matmul/matmul.hpp"
#include "expr/ir/interpreter.hpp"
#include "math/value.hpp"
#include "support/guarded_buffer.hpp"

namespace transom::test {
namespace {

using math::Type;

constexpr std::byte unwritten{0xff};

class GuardedStack {
 public:
  GuardedStack(MatmulCase::Operand const& operand, GuardedBuffer::Flush flush)
      : size_(size_of(operand.type)), buffer_(operand.placement.bytes * size_, flush) {
    Dims const& strides = operand.placement.strides;
    matrices = {buffer_.data() + operand.placement.first * size_,
                operand.type,
                strides[0] * size_,
                strides[1] * size_,
                {}};
    for (std::size_t axis = 2; axis < strides.size(); ++axis)
      matrices.batch_strides.push_back(strides[axis] * size_);
    std::memset(buffer_.data(), static_cast<int>(unwritten), buffer_.bytes().size());
    if (operand.values) fill(operand);
  }

  [[nodiscard]] bool is_unwritten() const {
    return std::ranges::all_of(buffer_.bytes(), [](std::byte byte) { return byte == unwritten; });
  }

  /// Returns `read(element)` for each of one matrix in C order.
  template <class Read>
  auto read_all(std::byte* matrix, std::int64_t rows, std::int64_t columns, Read const& read) const {
    std::vector<decltype(read(matrices.type, matrix))> all;
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t column = 0; column < columns; ++column)
        all.push_back(
            read(matrices.type, matrix + row * matrices.row_stride + column * matrices.column_stride));
    }
    return all;
  }

  expr::Matrices matrices;

 private:
  void fill(MatmulCase::Operand const& operand) {
    Type const part = part_type(operand.type);
    for (std::size_t at = 0; at < buffer_.bytes().size(); at += size_of(part)) {
      long long const value = operand.values();
      expr::Value const bits = is_integer(part)
                                   ? math::pack(value)
                                   : expr::convert(Type::float64, part, math::pack(std::ldexp(value, -20)));
      std::memcpy(buffer_.data() + at, &bits, size_of(part));
    }
  }

  std::int64_t size_;
  GuardedBuffer buffer_;
};

std::uint64_t integer_at(Type type, std::byte const* element) {
  int const unused = 64 - 8 * size_of(type);
  std::uint64_t bits = 0;
  std::memcpy(&bits, element, std::min(size_of(type), 8));
  return is_signed(type) ? static_cast<std::int64_t>(bits << unused) >> unused : bits;
}

std::complex<double> number_at(Type type, std::byte const* element) {
  expr::Value bits{};
  std::memcpy(&bits, element, size_of(type));
  auto const number = math::unpack<Type::complex128>(expr::convert(type, Type::complex128, bits));
  return {number.real, number.imag};
}

bool is_right(Type type, std::uint64_t actual, std::uint64_t const* a, std::uint64_t const* b, std::int64_t n,
              std::int64_t k) {
  for (std::int64_t term = 0; term < k; ++term) actual -= a[term] * b[term * n];
  return actual << (64 - 8 * size_of(type)) == 0;
}

bool is_right(Type type, std::complex<double> actual, std::complex<double> const* a,
              std::complex<double> const* b, std::int64_t n, std::int64_t k) {
  auto const magnitude = [](std::complex<double> x) { return std::abs(x.real()) + std::abs(x.imag()); };
  std::complex<double> sum = 0;
  double magnitudes = 0;
  for (std::int64_t term = 0; term < k; ++term) {
    sum += a[term] * b[term * n];
    magnitudes += magnitude(a[term]) * magnitude(b[term * n]);
  }
  double const epsilon = part_type(type) == Type::float64 ? 0x1p-52 : 0x1p-23;
  double const one_rounding = type == Type::float16    ? 0x1p-11 * magnitude(sum) + 0x1p-25
                              : type == Type::bfloat16 ? 0x1p-8 * magnitude(sum)
                                                       : 0;
  return magnitude(actual - sum) <= static_cast<double>(k + 1) * epsilon * magnitudes + one_rounding;
}

std::string describe(MatmulCase const& problem, cpu::MatmulTuning const& tuning, cpu::Route const& route) {
  auto const operand = [](MatmulCase::Operand const& one) {
    return fmt::format("type {} strides {}", static_cast<int>(one.type), to_string(one.placement.strides));
  };
  return fmt::format(
      "{} of {} x {} x {}; out {}; a {}; b {}; method {}, arithmetic {}, blocks of {}, {} threads",
      to_string(problem.batch), problem.m, problem.n, problem.k, operand(problem.out), operand(problem.a),
      operand(problem.b), static_cast<int>(route.method), static_cast<int>(route.arithmetic),
      tuning.largest_block, tuning.threads);
}

}  // namespace

MatmulCase MatmulCase::dense(Type in, Type out, std::int64_t m, std::int64_t n, std::int64_t k,
                             Values const& a, Values const& b) {
  return {{}, m, n, k, {out, {{n, 1}, 0, m * n}}, {in, {{k, 1}, 0, m * k}, a}, {in, {{n, 1}, 0, k * n}, b}};
}

testing::AssertionResult multiplies_correctly(MatmulCase const& problem, cpu::MatmulTuning const& tuning,
                                              cpu::Route* taken) {
  auto const flush =
      (problem.m + problem.n) % 4 == 1 ? GuardedBuffer::Flush::with_start : GuardedBuffer::Flush::with_end;
  GuardedStack const out(problem.out, flush);
  GuardedStack const a(problem.a, flush);
  GuardedStack const b(problem.b, flush);
  expr::Matmul const matmul = {problem.batch, problem.m,  problem.n, problem.k,
                               out.matrices,  a.matrices, b.matrices};

  std::optional<GuardedBuffer> memory;
  auto const scratch = [&](std::size_t bytes) {
    EXPECT_TRUE(!memory && out.is_unwritten());
    memory.emplace((bytes + 15) / 16 * 16);
    std::memset(memory->data(), static_cast<int>(unwritten), bytes);
    return memory->data();
  };
  cpu::Route const route = cpu::multiply(matmul, scratch, tuning);
  if (taken != nullptr) *taken = route;

  auto const check = [&](auto const& read) {
    for (std::int64_t index = 0; index < matmul.batch_size(); ++index) {
      auto const left = a.read_all(matmul.matrix(matmul.a, index), matmul.m, matmul.k, read);
      auto const right = b.read_all(matmul.matrix(matmul.b, index), matmul.k, matmul.n, read);
      auto const sums = out.read_all(matmul.matrix(matmul.out, index), matmul.m, matmul.n,
                                     [&](Type type, std::byte* element) {
                                       auto const sum = read(type, element);
                                       std::fill_n(element, size_of(type), unwritten);
                                       return sum;
                                     });
      for (std::int64_t at = 0; at < std::ssize(sums); ++at) {
        if (!is_right(matmul.out.type, sums[at], &left[at / matmul.n * matmul.k], &right[at % matmul.n],
                      matmul.n, matmul.k))
          return fmt::format("element {} of matrix {} is wrong", at, index);
      }
    }
    return std::string(out.is_unwritten() ? "" : "a gap was written");
  };
  std::string const fault = is_integer(matmul.out.type) ? check(integer_at) : check(number_at);
  if (fault.empty()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << fault << " in " << describe(problem, tuning, route);
}

}  // namespace transom::test

// BLAS's omatcopy and geam. A leading dimension is a stride and a transpose is a view, so each is a short
// expression, from which factors of 0 and 1 are left out: 0 * NaN is not 0, and (1 + 0j) * inf is not inf.
#include <array>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "capi/adapters.hpp"
#include "core/dtypes.hpp"
#include "expr/ir/interpreter.hpp"
#include "math/value.hpp"
#include "transom/copy.hpp"
#include "transom/expression.hpp"

namespace transom::capi {
namespace {

/// An argument, and its name in the header.
template <class T>
struct Named {
  char const* name;
  T value;
};

struct MatrixArguments {
  Named<void const*> data;
  Named<std::int64_t> leading_dimension;
};

struct TermArguments {
  Named<int> trans;
  Named<void const*> factor;
  MatrixArguments matrix;
};

template <Type to>
auto read_as(Type from, void const* element) {
  math::Value value{};
  std::memcpy(&value, element, math::size_of(from));
  return math::unpack<to>(expr::convert(from, to, value));
}

/// Exact, and of a kind that leaves the matrix's dtype as it is.
Scalar read_factor(Type type, void const* element) {
  if (type == Type::boolean) return read_as<Type::boolean>(type, element);
  if (math::is_signed(type)) return std::int64_t{read_as<Type::int64>(type, element)};
  if (math::is_integer(type)) return std::uint64_t{read_as<Type::uint64>(type, element)};
  auto const [real, imag] = read_as<Type::complex128>(type, element);
  return math::is_complex(type) ? Scalar(std::complex(real, imag)) : Scalar(real);
}

bool factor_is(Scalar const& factor, int number) {
  return std::visit([&]<class T>(T value) { return value == static_cast<T>(number); }, factor);
}

/// A sum of scaled matrices, gathered term by term.
class BlasCall {
 public:
  BlasCall(char const* operation, int order, transom_dtype dtype, transom_device device)
      : operation_(operation),
        row_major_(letter({"order", order}, "RC", cblas_row_major) == 'R'),
        dtype_(from_c(dtype)),
        device_(from_c(device)) {
    if (!to_type(dtype_)) refuse(fmt::format("the dtype is {}, which is not a number", to_string(dtype_)));
  }

  [[nodiscard]] bool transposes(Named<int> trans) const {
    char const form = letter(trans, "NTCR", cblas_no_trans);
    return form == 'T' || form == 'C';
  }

  [[nodiscard]] std::int64_t extent(Named<std::int64_t> argument) const {
    if (argument.value < 0) refuse(fmt::format("{} is {}, which is negative", argument.name, argument.value));
    return argument.value;
  }

  [[nodiscard]] View matrix(MatrixArguments const& arguments, std::int64_t rows, std::int64_t columns) const {
    auto const& [data, leading] = arguments;
    if (std::int64_t const least = row_major_ ? columns : rows; leading.value < least) {
      refuse(fmt::format("{} is {}, but a {}-major matrix of {} x {} needs at least {}", leading.name,
                         leading.value, row_major_ ? "row" : "column", rows, columns, least));
    }
    if (data.value == nullptr && rows > 0 && columns > 0) refuse(fmt::format("{} is null", data.name));
    Dims const strides = row_major_ ? Dims{leading.value, 1} : Dims{1, leading.value};
    return {
        const_cast<void*>(data.value), dtype_, {rows, columns}, to_byte_strides(strides, dtype_), device_};
  }

  void add_term(TermArguments const& term, View const& out) {
    bool const transposed = transposes(term.trans);
    if (term.factor.value == nullptr) refuse(fmt::format("{} is null", term.factor.name));
    Scalar const factor = read_factor(*to_type(dtype_), term.factor.value);
    if (factor_is(factor, 0)) return;

    std::string text = term.matrix.data.name;
    Dims const& shape = out.shape();
    operands_.emplace_back(text, transposed ? matrix(term.matrix, shape[1], shape[0]).transposed()
                                            : matrix(term.matrix, shape[0], shape[1]));
    char const form = letter(term.trans, "NTCR", cblas_no_trans);
    if (dtype_.kind() == DType::Kind::complex && (form == 'C' || form == 'R')) text = "conj(" + text + ")";
    if (!factor_is(factor, 1)) {
      operands_.emplace_back(term.factor.name, factor);
      text = fmt::format("{} * {}", term.factor.name, text);
    }
    text_ += text_.empty() ? text : " + " + text;
  }

  void write(View const& out, transom_options const* c_options) const {
    AdaptedOptions adapted(c_options, operation_);
    Options const options = adapted.get();
    if (options.dtype && *options.dtype != dtype_) {
      refuse(fmt::format("the dtype option is {}, but the matrices are {}", to_string(*options.dtype),
                         to_string(dtype_)));
    }
    if (operands_.empty()) {
      // The imaginary part of a real array is a constant, so this has the shape of `out` without reading it.
      evaluate(out, Expression(fmt::format("imag(real(out)).astype({})", to_string(dtype_))), {{"out", out}},
               options);
    } else if (text_ == operands_[0].name()) {
      copy(out, *operands_[0].view(), options);
    } else {
      evaluate(out, Expression(text_), operands_, options);
    }
  }

 private:
  static constexpr int cblas_row_major = 101;
  static constexpr int cblas_no_trans = 111;

  [[noreturn]] void refuse(std::string const& reason) const {
    fail(ErrorCode::invalid_argument, "{}: {}", operation_, reason);
  }

  /// CBLAS numbers the same choices from `first_code`. Of those numbers only CblasConjNoTrans is also one of
  /// the letters, and as 'r' it means the same.
  [[nodiscard]] char letter(Named<int> argument, std::string_view letters, int first_code) const {
    auto const [name, value] = argument;
    for (int code = first_code; char const upper : letters) {
      if (value == code++ || value == upper || value == upper - 'A' + 'a') return upper;
    }
    bool const is_printable = value > ' ' && value <= '~';
    refuse(fmt::format("{} is {}{}, but must be one of the letters {}, or CBLAS's constant for it", name,
                       value, is_printable ? fmt::format(" ('{:c}')", value) : "", letters));
  }

  char const* operation_;
  bool row_major_;
  DType dtype_;
  Device device_;
  std::string text_;
  std::vector<Operand> operands_;
};

}  // namespace
}  // namespace transom::capi

using namespace transom;
using namespace transom::capi;

transom_status transom_omatcopy(int order, int trans, int64_t rows, int64_t columns, void const* alpha,
                                void const* a, int64_t lda, void* b, int64_t ldb, transom_dtype dtype,
                                transom_device device, transom_options const* options) {
  return status_of([&] {
    BlasCall call("omatcopy", order, dtype, device);
    std::array shape{call.extent({"rows", rows}), call.extent({"columns", columns})};
    if (call.transposes({"trans", trans})) std::swap(shape[0], shape[1]);
    View const out = call.matrix({{"b", b}, {"ldb", ldb}}, shape[0], shape[1]);
    call.add_term({{"trans", trans}, {"alpha", alpha}, {{"a", a}, {"lda", lda}}}, out);
    call.write(out, options);
  });
}

transom_status transom_geam(int order, int transa, int transb, int64_t m, int64_t n, void const* alpha,
                            void const* a, int64_t lda, void const* beta, void const* b, int64_t ldb, void* c,
                            int64_t ldc, transom_dtype dtype, transom_device device,
                            transom_options const* options) {
  return status_of([&] {
    BlasCall call("geam", order, dtype, device);
    View const out = call.matrix({{"c", c}, {"ldc", ldc}}, call.extent({"m", m}), call.extent({"n", n}));
    call.add_term({{"transa", transa}, {"alpha", alpha}, {{"a", a}, {"lda", lda}}}, out);
    call.add_term({{"transb", transb}, {"beta", beta}, {{"b", b}, {"ldb", ldb}}}, out);
    call.write(out, options);
  });
}

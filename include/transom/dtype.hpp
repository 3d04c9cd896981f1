// Element types: NumPy's numbers, bfloat16, FP8 and FP4, and opaque elements of any size.
#pragma once

#include <complex>
#include <cstddef>
#include <string>
#include <type_traits>

#include "transom/export.h"

// The vendors' 16-bit floats, recognised by name so that no toolkit header is needed.
struct __half;          // NOLINT(*-reserved-identifier)
struct __nv_bfloat16;   // NOLINT(*-reserved-identifier)
struct __hip_bfloat16;  // NOLINT(*-reserved-identifier)

namespace transom {

class DType {
 public:
  enum class Kind : int {
    opaque,
    boolean,
    signed_integer,
    unsigned_integer,
    real,
    bfloat,
    complex,
    float8_e4m3fn,
    float8_e5m2,
    float8_e4m3fnuz,
    float8_e5m2fnuz,
    float8_e8m0fnu,
    float4_e2m1fn
  };

  /// Prefer the constants below. An operation refuses a pair that is none of them and is not opaque.
  constexpr DType(Kind kind, std::size_t size) noexcept : kind_(kind), size_(size) {}

  /// Elements that are moved but never interpreted, such as strings or records.
  static constexpr DType opaque(std::size_t size) noexcept { return {Kind::opaque, size}; }

  [[nodiscard]] constexpr Kind kind() const noexcept { return kind_; }
  /// Bytes in one element.
  [[nodiscard]] constexpr std::size_t size() const noexcept { return size_; }

  friend constexpr bool operator==(DType a, DType b) noexcept {
    return a.kind_ == b.kind_ && a.size_ == b.size_;
  }
  friend constexpr bool operator!=(DType a, DType b) noexcept { return !(a == b); }

 private:
  Kind kind_;
  std::size_t size_;
};

inline constexpr DType boolean{DType::Kind::boolean, 1};
inline constexpr DType int8{DType::Kind::signed_integer, 1};
inline constexpr DType int16{DType::Kind::signed_integer, 2};
inline constexpr DType int32{DType::Kind::signed_integer, 4};
inline constexpr DType int64{DType::Kind::signed_integer, 8};
inline constexpr DType uint8{DType::Kind::unsigned_integer, 1};
inline constexpr DType uint16{DType::Kind::unsigned_integer, 2};
inline constexpr DType uint32{DType::Kind::unsigned_integer, 4};
inline constexpr DType uint64{DType::Kind::unsigned_integer, 8};
inline constexpr DType float16{DType::Kind::real, 2};
inline constexpr DType bfloat16{DType::Kind::bfloat, 2};
inline constexpr DType float32{DType::Kind::real, 4};
inline constexpr DType float64{DType::Kind::real, 8};
inline constexpr DType complex64{DType::Kind::complex, 8};
inline constexpr DType complex128{DType::Kind::complex, 16};

// As in ml_dtypes. A float4 takes a whole byte too.
inline constexpr DType float8_e4m3fn{DType::Kind::float8_e4m3fn, 1};
inline constexpr DType float8_e5m2{DType::Kind::float8_e5m2, 1};
inline constexpr DType float8_e4m3fnuz{DType::Kind::float8_e4m3fnuz, 1};
inline constexpr DType float8_e5m2fnuz{DType::Kind::float8_e5m2fnuz, 1};
inline constexpr DType float8_e8m0fnu{DType::Kind::float8_e8m0fnu, 1};
inline constexpr DType float4_e2m1fn{DType::Kind::float4_e2m1fn, 1};

/// NumPy's name, such as "float32" or "bool"; "opaque12" for an opaque element of 12 bytes.
TRANSOM_API std::string to_string(DType dtype);

/// The dtype of a C++ type. Any trivially copyable type that is not a number is opaque.
template <class T>
constexpr DType dtype_of() noexcept {
  using U = std::remove_cv_t<T>;
  // `float a[4][4]` decays to a pointer to rows, and a view of that would take each row for one element.
  static_assert(!std::is_array_v<U>, "pass the address of the first element, such as &a[0][0]");
  static_assert(!std::is_pointer_v<U>,
                "a table of row pointers is not a dense array; to move pointers, use DType::opaque");
  if constexpr (std::is_same_v<U, bool>) {
    return boolean;
  } else if constexpr (std::is_integral_v<U> && sizeof(U) <= 8) {
    return {std::is_signed_v<U> ? DType::Kind::signed_integer : DType::Kind::unsigned_integer, sizeof(U)};
  } else if constexpr (std::is_same_v<U, float> || std::is_same_v<U, double> || std::is_same_v<U, __half>) {
    return {DType::Kind::real, sizeof(U)};
  } else if constexpr (std::is_same_v<U, __nv_bfloat16> || std::is_same_v<U, __hip_bfloat16>) {
    return bfloat16;
  } else if constexpr (std::is_same_v<U, std::complex<float>> || std::is_same_v<U, std::complex<double>>) {
    return {DType::Kind::complex, sizeof(U)};
  } else {
    static_assert(std::is_trivially_copyable_v<U>, "Transom moves elements as plain bytes");
    return DType::opaque(sizeof(U));
  }
}

}  // namespace transom

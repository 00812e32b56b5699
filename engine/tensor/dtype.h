// Element types of every format, and sets of them.
#pragma once

#include <bit>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

namespace rewrite {

/// Up to `f6e3m2` the numbers are ONNX's. The rest are TensorFlow's own.
enum class DType : uint8_t {
  unknown = 0,
  f32,
  u8,
  i8,
  u16,
  i16,
  i32,
  i64,
  string,
  boolean,
  f16,
  f64,
  u32,
  u64,
  c64,
  c128,
  bf16,
  f8e4m3fn,
  f8e4m3fnuz,
  f8e5m2,
  f8e5m2fnuz,
  u4,
  i4,
  f4e2m1,
  f8e8m0,
  u2,
  i2,
  f6e2m3,
  f6e3m2,
  qi8 = 48,
  qu8,
  qi16,
  qu16,
  qi32,
  f8e4m3b11fnuz,
  resource,
  variant,
};

class DTypeSet {
 public:
  constexpr DTypeSet() = default;
  constexpr DTypeSet(std::initializer_list<DType> types) {
    for (const DType type : types) add(type);
  }
  static DTypeSet all();
  static DTypeSet floats();
  static DTypeSet integers();

  constexpr void add(DType type) { bits_ |= uint64_t{1} << static_cast<unsigned>(type); }
  constexpr bool contains(DType type) const { return (bits_ >> static_cast<unsigned>(type) & 1) != 0; }
  constexpr bool empty() const { return bits_ == 0; }
  std::vector<DType> members() const;
  /// `unknown` unless it has exactly one member.
  constexpr DType only() const {
    return std::has_single_bit(bits_) ? static_cast<DType>(std::countr_zero(bits_)) : DType::unknown;
  }
  bool operator==(const DTypeSet&) const = default;

 private:
  uint64_t bits_ = 0;
};

/// The name in the rule language: the enumerator's, but `bool` for `boolean` and `?` for `unknown`.
std::string_view dtype_name(DType type);
std::optional<DType> parse_dtype(std::string_view name);
/// `unknown` for a number that ONNX has not given out.
DType dtype_from_onnx(int64_t number);

bool is_float(DType type);
/// Signed or unsigned, of any width; not `boolean`.
bool is_integer(DType type);
bool is_signed(DType type);
/// A float, an integer or `boolean`: what arithmetic can read.
inline bool is_numeric(DType type) { return is_float(type) || is_integer(type) || type == DType::boolean; }
/// The width in a file: 4 for `i4`, 8 for `boolean`, 0 for `string` and handles.
int bit_width(DType type);
/// The width in memory, where narrow types take a whole byte.
inline int element_bytes(DType type) { return (bit_width(type) + 7) / 8; }

/// Whether an integer type, or `boolean`, holds the number.
bool holds(DType type, int64_t number);
/// The gap between 1 and the next number of a float type.
double epsilon(DType type);
/// The largest finite number of a numeric type, and the smallest.
double highest(DType type);
double lowest(DType type);
/// The nearest number of a float type, ties to even. Past the type's range it is not finite.
double round_to(DType type, double number);

}  // namespace rewrite

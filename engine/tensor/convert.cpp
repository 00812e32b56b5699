#include "engine/tensor/convert.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>

#include "engine/base/vectors.h"
#include "engine/tensor/float_format.h"
#include "engine/tensor/mismatch.h"

namespace rewrite {
namespace {

struct Conversion {
  const void* source;
  void* target;
  size_t count;
};

template <typename From, typename To, typename Function>
REWRITE_INLINED inline void map(Conversion run, Function function) {
  const auto* source = static_cast<const char*>(run.source);
  auto* target = static_cast<char*>(run.target);
  for (size_t i = 0; i < run.count; ++i) {
    From value;
    std::memcpy(&value, source + i * sizeof(From), sizeof(From));
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8_t here is a number.
    const auto result = static_cast<To>(function(value));
    std::memcpy(target + i * sizeof(To), &result, sizeof(To));
  }
}

template <typename From, typename To>
void map(Conversion run) {
  map<From, To>(run, std::identity());
}

/// For the conversions that whole models go through.
template <typename From, typename To, To (*kFunction)(From)>
void map_widely(Conversion run) {
  with_widest_vectors([run](auto /*width*/) REWRITE_INLINED { map<From, To>(run, kFunction); });
}

/// A type that holds every number of `type` exactly.
DType carrier_of(DType type) {
  if (is_float(type)) return type == DType::f64 ? DType::f64 : DType::f32;
  if (type == DType::u64) return DType::u64;
  return bit_width(type) == 64 || type == DType::u32 ? DType::i64 : DType::i32;
}

void decode_bytes(const FloatFormat& format, Conversion run) {
  std::array<float, 256> table;
  if (run.count < table.size()) return map<uint8_t, float>(run, [&](uint8_t bits) { return format.decode(bits); });
  for (uint32_t bits = 0; bits < table.size(); ++bits) table[bits] = static_cast<float>(format.decode(bits));
  map<uint8_t, float>(run, [&](uint8_t bits) { return table[bits]; });
}

/// To `carrier_of(from)`, which is another type.
void widen(DType from, Conversion run) {
  switch (from) {
    case DType::f16: return map_widely<uint16_t, float, f16_to_f32>(run);
    case DType::bf16: return map<uint16_t, float>(run, [](uint16_t bits) { return bf16_to_f32(bits); });
    case DType::boolean: return map<uint8_t, int32_t>(run, [](uint8_t byte) { return byte != 0; });
    case DType::i16: return map<int16_t, int32_t>(run);
    case DType::u16: return map<uint16_t, int32_t>(run);
    case DType::u32: return map<uint32_t, int64_t>(run);
    default: break;
  }
  if (is_float(from)) return decode_bytes(*narrow_float_format(from), run);
  return is_signed(from) ? map<int8_t, int32_t>(run) : map<uint8_t, int32_t>(run);
}

/// A double that rounds to a narrow float as the number itself would: dropped bits leave a trace.
template <typename T>
double without_double_rounding(T number) {
  if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
    const auto rough = static_cast<double>(number);
    if ((rough >= 0x1p53 || rough <= -0x1p53) && (number & 0xfff) != 0) number = (number & ~T{0xfff}) | 0x800;
  }
  return static_cast<double>(number);
}

/// A float's whole part, or the nearest that `Integer` has. An integer stays as it is.
template <typename Integer, typename T>
auto whole(T number) {
  if constexpr (std::is_floating_point_v<T>) {
    using Range = std::numeric_limits<Integer>;
    if (number >= static_cast<T>(Range::max())) return Range::max();
    if (number <= static_cast<T>(Range::min())) return Range::min();
    return std::isnan(number) ? Integer{0} : static_cast<Integer>(number);
  } else {
    return number;
  }
}

template <typename T>
void narrow(DType to, Conversion run, bool saturate) {
  if constexpr (std::is_same_v<T, float>) {
    if (to == DType::f16) return map_widely<T, uint16_t, f32_to_f16>(run);
    if (to == DType::bf16) return map<T, uint16_t>(run, [](T x) { return f32_to_bf16(x); });
  }
  switch (to) {
    case DType::f32: return map<T, float>(run);
    case DType::f64: return map<T, double>(run);
    case DType::boolean: return map<T, uint8_t>(run, [](T x) { return x != 0; });
    case DType::i64: return map<T, int64_t>(run, [](T x) { return whole<int64_t>(x); });
    case DType::u64: return map<T, uint64_t>(run, [](T x) { return whole<uint64_t>(x); });
    case DType::i32: return map<T, int32_t>(run, [](T x) { return whole<int32_t>(x); });
    case DType::u32: return map<T, uint32_t>(run, [](T x) { return whole<int64_t>(x); });
    case DType::i16:
    case DType::u16: return map<T, uint16_t>(run, [](T x) { return whole<int64_t>(x); });
    default: break;
  }
  if (const FloatFormat* format = narrow_float_format(to)) {
    const bool wide = bit_width(to) == 16;
    const auto encode = [&](T x) { return format->encode(without_double_rounding(x), saturate && !wide); };
    return wide ? map<T, uint16_t>(run, encode) : map<T, uint8_t>(run, encode);
  }
  const int mask = (1 << bit_width(to)) - 1;
  const int sign = is_signed(to) ? 1 << (bit_width(to) - 1) : 0;
  map<T, uint8_t>(run, [=](T x) { return (static_cast<int>(whole<int64_t>(x) & mask) ^ sign) - sign; });
}

void narrow(DType carrier, DType to, Conversion run, bool saturate) {
  switch (carrier) {
    case DType::f32: return narrow<float>(to, run, saturate);
    case DType::f64: return narrow<double>(to, run, saturate);
    case DType::i32: return narrow<int32_t>(to, run, saturate);
    case DType::i64: return narrow<int64_t>(to, run, saturate);
    default: return narrow<uint64_t>(to, run, saturate);
  }
}

}  // namespace

void convert(DType from, const void* source, DType to, void* target, size_t count, bool saturate) {
  if (!is_numeric(from) || !is_numeric(to)) mismatch("cannot convert {} to {}", dtype_name(from), dtype_name(to));
  if (count == 0) return;
  if (from == to) {
    std::memcpy(target, source, count * element_bytes(to));
    return;
  }
  const DType carrier = carrier_of(from);
  if (carrier == from) return narrow(carrier, to, {source, target, count}, saturate);
  if (carrier == to) return widen(from, {source, target, count});
  std::array<int64_t, 4096> carried;
  for (size_t done = 0; done < count; done += carried.size()) {
    const size_t length = std::min(carried.size(), count - done);
    widen(from, {static_cast<const char*>(source) + done * element_bytes(from), carried.data(), length});
    narrow(carrier, to, {carried.data(), static_cast<char*>(target) + done * element_bytes(to), length}, saturate);
  }
}

}  // namespace rewrite

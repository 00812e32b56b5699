// Protobuf's binary format, read in place: every field keeps its range of bytes, and no size is limited to 32 bits.
// Damaged input throws an Error, to which the caller adds the file's name.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace rewrite {

/// The most bytes that protobuf's own parsers take as one message.
inline constexpr uint64_t kLargestMessage = INT32_MAX;

enum class WireType : uint8_t { varint = 0, fixed64 = 1, bytes = 2, fixed32 = 5 };

/// A tag is a field's number with its wire type. Switching on it treats a field of the wrong type as an unknown one,
/// as protobuf does.
constexpr uint32_t make_tag(uint32_t number, WireType type) { return number << 3 | static_cast<uint32_t>(type); }
constexpr uint32_t varint_tag(uint32_t number) { return make_tag(number, WireType::varint); }
constexpr uint32_t bytes_tag(uint32_t number) { return make_tag(number, WireType::bytes); }
constexpr uint32_t fixed32_tag(uint32_t number) { return make_tag(number, WireType::fixed32); }
constexpr uint32_t fixed64_tag(uint32_t number) { return make_tag(number, WireType::fixed64); }

struct Field {
  uint32_t tag = 0;
  uint64_t bits = 0;         ///< A varint's or fixed field's value.
  std::string_view payload;  ///< What follows the tag and any length: a string, a message, or a number's encoding.
  std::string_view whole;    ///< With its tag and length.

  uint32_t number() const { return tag >> 3; }
  WireType type() const { return static_cast<WireType>(tag & 7); }
  int64_t integer() const { return static_cast<int64_t>(bits); }
  float as_float() const { return std::bit_cast<float>(static_cast<uint32_t>(bits)); }
};

/// Takes a varint off the front of `bytes`.
uint64_t take_varint(std::string_view& bytes);
/// Takes a field off the front of `bytes`.
Field take_field(std::string_view& bytes);

class FieldIterator {
 public:
  explicit FieldIterator(std::string_view message) : rest_(message) { ++*this; }

  bool operator==(std::nullptr_t) const { return field_.tag == 0; }
  const Field& operator*() const { return field_; }
  [[gnu::always_inline]] FieldIterator& operator++() {
    // Nearly every field of a large graph is a short string or message under a one-byte tag.
    const auto* at = reinterpret_cast<const uint8_t*>(rest_.data());
    if (rest_.size() >= 2 && at[0] > 7 && (at[0] & 0x87) == 2 && at[1] < 0x80 && at[1] <= rest_.size() - 2) {
      field_ = {at[0], 0, {rest_.data() + 2, at[1]}, {rest_.data(), at[1] + size_t{2}}};
      rest_.remove_prefix(field_.whole.size());
    } else if (rest_.empty()) {
      field_.tag = 0;
    } else {
      field_ = take_field(rest_);
    }
    return *this;
  }

 private:
  std::string_view rest_;
  Field field_;
};

/// The fields of a message in the file's order: `for (const Field& field : Fields(message))`.
class Fields {
 public:
  explicit Fields(std::string_view message) : message_(message) {}

  FieldIterator begin() const { return FieldIterator(message_); }
  std::nullptr_t end() const { return nullptr; }

 private:
  std::string_view message_;
};

/// A field that was kept whole; an empty one for no bytes.
inline Field field_of(std::string_view whole) { return *FieldIterator(whole); }
inline std::string_view payload_of(std::string_view whole) { return (*FieldIterator(whole)).payload; }

/// The last field with this tag, which is the one that counts for a string or a number.
std::optional<Field> find_field(std::string_view message, uint32_t tag);
/// The same, or else empty or 0.
std::string_view bytes_field(std::string_view message, uint32_t number);
int64_t integer_field(std::string_view message, uint32_t number);

/// These add the numbers of one occurrence of a repeated field, packed or not.
void append_integers(const Field& field, std::vector<int64_t>& numbers);
void append_floats(const Field& field, std::vector<double>& numbers);
/// How many numbers of wire type `element` one occurrence holds.
size_t count_numbers(const Field& field, WireType element);

}  // namespace rewrite

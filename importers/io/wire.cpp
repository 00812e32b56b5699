#include "importers/io/wire.h"

#include <algorithm>
#include <cstring>

#include "engine/base/error.h"
#include "engine/base/file_pages.h"

namespace rewrite {
namespace {

static_assert(std::endian::native == std::endian::little, "model files are read in place, and are little-endian");

std::string_view take_bytes(std::string_view& bytes, uint64_t size) {
  if (size > bytes.size()) {
    fail("the file is truncated or damaged: a field of {} bytes has only {} left", size, bytes.size());
  }
  const std::string_view taken = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return taken;
}

}  // namespace

uint64_t take_varint(std::string_view& bytes) {
  uint64_t value = 0;
  for (size_t i = 0; i < bytes.size() && i < 10; ++i) {
    const auto byte = static_cast<uint8_t>(bytes[i]);
    value |= uint64_t{byte & 0x7FU} << (7 * i);
    if (byte < 0x80) {
      bytes.remove_prefix(i + 1);
      return value;
    }
  }
  fail("the file is truncated or damaged: a number does not end");
}

Field take_field(std::string_view& bytes) {
  const char* start = bytes.data();
  const uint64_t tag = take_varint(bytes);
  if (tag < 8 || tag > UINT32_MAX) fail("the file is damaged: a field has the number {}", tag >> 3);
  Field field{static_cast<uint32_t>(tag)};
  switch (field.type()) {
    case WireType::varint: {
      const char* first = bytes.data();
      field.bits = take_varint(bytes);
      field.payload = {first, bytes.data()};
      break;
    }
    case WireType::bytes: field.payload = take_bytes(bytes, take_varint(bytes)); break;
    case WireType::fixed32:
    case WireType::fixed64:
      field.payload = take_bytes(bytes, field.type() == WireType::fixed32 ? 4 : 8);
      std::memcpy(&field.bits, field.payload.data(), field.payload.size());
      break;
    default: fail("the file is damaged: field {} has the wire type {}", field.number(), tag & 7);
  }
  field.whole = {start, bytes.data()};
  // Merely stepping from one weight to the next maps up to a huge page of each.
  note_reading(field.payload);
  return field;
}

std::optional<Field> find_field(std::string_view message, uint32_t tag) {
  std::optional<Field> found;
  for (const Field& field : Fields(message)) {
    if (field.tag == tag) found = field;
  }
  return found;
}

std::string_view bytes_field(std::string_view message, uint32_t number) {
  return find_field(message, bytes_tag(number)).value_or(Field()).payload;
}

int64_t integer_field(std::string_view message, uint32_t number) {
  return find_field(message, varint_tag(number)).value_or(Field()).integer();
}

void append_integers(const Field& field, std::vector<int64_t>& numbers) {
  if (field.type() != WireType::varint && field.type() != WireType::bytes) return;
  for (std::string_view rest = field.payload; !rest.empty();)
    numbers.push_back(static_cast<int64_t>(take_varint(rest)));
}

void append_floats(const Field& field, std::vector<double>& numbers) {
  const size_t count = count_numbers(field, WireType::fixed32);
  for (size_t i = 0; i < count; ++i) {
    float number;
    std::memcpy(&number, field.payload.data() + i * sizeof number, sizeof number);
    numbers.push_back(number);
  }
}

size_t count_numbers(const Field& field, WireType element) {
  if (field.type() != WireType::bytes) return field.type() == element ? 1 : 0;
  const std::string_view packed = field.payload;
  const auto ends_number = [](char byte) { return static_cast<uint8_t>(byte) < 0x80; };
  const size_t width = element == WireType::fixed32 ? 4 : 8;
  const bool whole =
      element == WireType::varint ? packed.empty() || ends_number(packed.back()) : packed.size() % width == 0;
  if (!whole) fail("the file is truncated or damaged: a list of numbers ends inside one");
  return element == WireType::varint ? static_cast<size_t>(std::ranges::count_if(packed, ends_number))
                                     : packed.size() / width;
}

}  // namespace rewrite

#include "importers/io/rope.h"

#include <algorithm>
#include <array>

#include "engine/tensor/blocks.h"

namespace rewrite {
namespace {

constexpr size_t kUnfilled = SIZE_MAX;
constexpr size_t kDeferred = SIZE_MAX - 1;

std::string_view encode_varint(uint64_t value, std::array<char, 10>& buffer) {
  size_t size = 0;
  for (; value >= 0x80; value >>= 7) buffer[size++] = static_cast<char>(value | 0x80);
  buffer[size++] = static_cast<char>(value);
  return {buffer.data(), size};
}

/// Computes the bytes of a deferred tensor from `begin` up to `end`, either of which may fall inside an element.
void visit_elements(const Tensor& tensor, size_t begin, size_t end,
                    const std::function<void(std::string_view)>& visit) {
  constexpr size_t kBlock = size_t{512} << 10;
  const auto width = static_cast<size_t>(element_bytes(tensor.dtype()));
  const Tensor flat = tensor.reshaped({tensor.count()});
  while (begin < end) {
    const size_t stop = std::min(end, (begin / kBlock + 1) * kBlock);
    const Tensor block =
        read_rows(flat, static_cast<int64_t>(begin / width), static_cast<int64_t>((stop + width - 1) / width));
    visit(block.bytes().substr(begin % width, stop - begin));
    begin = stop;
  }
}

}  // namespace

void Rope::borrow(std::string_view bytes) {
  if (bytes.empty()) return;
  size_ += bytes.size();
  Piece* last = pieces_.empty() ? nullptr : &pieces_.back();
  if (last != nullptr && last->borrowed != nullptr && last->offset == 0 &&
      last->borrowed + last->size == bytes.data()) {
    last->size += bytes.size();
  } else {
    pieces_.push_back({bytes.data(), 0, bytes.size()});
  }
}

void Rope::copy(std::string_view bytes) {
  size_ += bytes.size();
  Piece* last = pieces_.empty() ? nullptr : &pieces_.back();
  if (last != nullptr && last->borrowed == nullptr && last->offset + last->size == owned_.size()) {
    last->size += bytes.size();
  } else {
    pieces_.push_back({nullptr, owned_.size(), bytes.size()});
  }
  owned_ += bytes;
}

void Rope::adopt(std::string bytes) {
  auto owner = std::make_shared<const std::string>(std::move(bytes));
  borrow(*owner);
  keep(std::move(owner));
}

void Rope::elements(const Tensor& tensor) {
  auto kept = std::make_shared<const Tensor>(tensor);
  if (tensor.deferred_steps() == 0) {
    borrow(tensor.bytes());
  } else {
    pieces_.push_back({reinterpret_cast<const char*>(kept.get()), kDeferred,
                       static_cast<size_t>(tensor.count()) * element_bytes(tensor.dtype())});
    size_ += pieces_.back().size;
  }
  keep(std::move(kept));
}

void Rope::varint(uint64_t value) {
  std::array<char, 10> buffer{};
  copy(encode_varint(value, buffer));
}

void Rope::integer_field(uint32_t number, int64_t value) {
  varint(varint_tag(number));
  varint(static_cast<uint64_t>(value));
}

void Rope::float_field(uint32_t number, float value) {
  varint(fixed32_tag(number));
  copy({reinterpret_cast<const char*>(&value), sizeof value});
}

void Rope::bytes_field(uint32_t number, std::string_view bytes) {
  // A name, with a tag and a length of one byte each, goes in as one piece.
  if (std::array<char, 0x80 + 2> field; bytes_tag(number) < 0x80 && bytes.size() < 0x80) {
    field[0] = static_cast<char>(bytes_tag(number));
    field[1] = static_cast<char>(bytes.size());
    return copy({field.data(), 2 + bytes.copy(&field[2], bytes.size())});
  }
  varint(bytes_tag(number));
  varint(bytes.size());
  copy(bytes);
}

void Rope::borrowed_field(uint32_t number, std::string_view bytes) {
  varint(bytes_tag(number));
  varint(bytes.size());
  borrow(bytes);
}

size_t Rope::open_length(uint32_t number) {
  varint(bytes_tag(number));
  pieces_.push_back({nullptr, kUnfilled, 0});
  return pieces_.size() - 1;
}

void Rope::close_length(size_t slot, uint64_t length) {
  std::array<char, 10> buffer{};
  const std::string_view encoded = encode_varint(length, buffer);
  size_ += encoded.size();
  // A short message of owned bytes, such as a new node, makes room for its length and joins the piece with its tag.
  Piece& tag = pieces_[slot - 1];
  if (length < 256 && pieces_.size() == slot + 2 && tag.offset + tag.size + length == owned_.size() &&
      pieces_.back().borrowed == nullptr) {
    owned_.insert(tag.offset + tag.size, encoded);
    tag.size += encoded.size() + length;
    pieces_.resize(slot);
    return;
  }
  pieces_[slot] = {nullptr, owned_.size(), encoded.size()};
  owned_ += encoded;
}

void Rope::for_each(const std::function<void(std::string_view)>& visit) const {
  Cursor cursor;
  for_range(cursor, 0, size_, visit);
}

void Rope::for_range(Cursor& cursor, uint64_t begin, uint64_t end,
                     const std::function<void(std::string_view)>& visit) const {
  while (begin < end) {
    const Piece& piece = pieces_[cursor.piece];
    if (cursor.start + piece.size <= begin) {
      cursor = {cursor.piece + 1, cursor.start + piece.size};
      continue;
    }
    const size_t from = begin - cursor.start;
    const size_t to = std::min<uint64_t>(piece.size, end - cursor.start);
    if (piece.offset == kDeferred) {
      visit_elements(*reinterpret_cast<const Tensor*>(piece.borrowed), from, to, visit);
    } else {
      visit({(piece.borrowed != nullptr ? piece.borrowed : owned_.data() + piece.offset) + from, to - from});
    }
    begin = cursor.start + to;
  }
}

std::string Rope::flatten() const {
  std::string bytes;
  bytes.reserve(size_);
  for_each([&](std::string_view piece) { bytes += piece; });
  return bytes;
}

}  // namespace rewrite

// The bytes of an output, as a list of ranges: borrowed from the input, or owned. Weights are never copied into it.
// It also speaks protobuf; a nested message's length is filled in when the message ends, so nothing moves.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "importers/io/wire.h"

namespace rewrite {

class Tensor;

class Rope {
 public:
  uint64_t size() const { return size_; }

  /// Bytes that outlive the rope. A range that continues the last one joins it.
  void borrow(std::string_view bytes);
  void copy(std::string_view bytes);
  /// Owns the bytes without copying them.
  void adopt(std::string bytes);
  /// A tensor's elements in the memory layout. Deferred ones are computed block by block, as the rope is read.
  void elements(const Tensor& tensor);
  /// Keeps the owner of borrowed bytes alive.
  void keep(std::shared_ptr<const void> owner) { owners_.push_back(std::move(owner)); }

  // Protobuf.

  void varint(uint64_t value);
  void integer_field(uint32_t number, int64_t value);
  void float_field(uint32_t number, float value);
  /// A string, or an encoded message: copied, or borrowed.
  void bytes_field(uint32_t number, std::string_view bytes);
  void borrowed_field(uint32_t number, std::string_view bytes);
  /// A message or a packed list, whose content `fill` appends to this rope.
  template <typename Fill>
  void nested(uint32_t number, Fill&& fill) {
    const size_t slot = open_length(number);
    const uint64_t start = size_;
    fill();
    close_length(slot, size_ - start);
  }

  /// Calls `visit` with each range in order. A range may be gone when `visit` returns.
  void for_each(const std::function<void(std::string_view)>& visit) const;
  std::string flatten() const;

  /// Where a reader stands, so that the next range need not be sought from the start.
  struct Cursor {
    size_t piece = 0;
    uint64_t start = 0;
  };
  /// As `for_each`, for the bytes from `begin` up to `end`, which lie past those that the cursor has read.
  void for_range(Cursor& cursor, uint64_t begin, uint64_t end,
                 const std::function<void(std::string_view)>& visit) const;

 private:
  struct Piece {
    const char* borrowed = nullptr;  ///< Null for a range of `owned_`.
    size_t offset = 0;               ///< Not 0 with `borrowed` only for a deferred Tensor, which that points to.
    size_t size = 0;
  };

  size_t open_length(uint32_t number);
  void close_length(size_t slot, uint64_t length);

  std::vector<Piece> pieces_;
  std::string owned_;
  std::vector<std::shared_ptr<const void>> owners_;
  uint64_t size_ = 0;
};

}  // namespace rewrite

// A growing array whose elements never move, so a reference to a node survives the making of another.
#pragma once

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <memory>
#include <new>
#include <utility>
#include <vector>

#include "engine/base/huge_pages.h"

namespace rewrite {

template <typename T>
class Arena {
 public:
  Arena() = default;
  Arena(Arena&& other) noexcept { swap(other); }
  Arena& operator=(Arena&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Arena() { truncate(0); }

  T& operator[](uint32_t i) { return *place(i); }
  const T& operator[](uint32_t i) const { return *place(i); }
  uint32_t size() const { return size_; }

  T& append() {
    if (size_ >> kChunkBits == chunks_.size()) add_slab();
    return *new (place(size_++)) T;
  }
  void truncate(uint32_t size) {
    for (; size_ > size; --size_) std::destroy_at(place(size_ - 1));
  }

 private:
  static constexpr uint32_t kChunkBits = 8;
  static constexpr uint32_t kChunkSize = 1U << kChunkBits;
  static constexpr size_t kChunkBytes = kChunkSize * sizeof(T);

  struct Free {
    std::align_val_t alignment;
    void operator()(T* slab) const { operator delete(slab, alignment); }
  };

  T* place(uint32_t i) const {
    assert(i < size_);
    return chunks_[i >> kChunkBits] + i % kChunkSize;
  }

  /// A small graph grows by the chunk, and a large one by huge pages.
  void add_slab() {
    const bool huge = chunks_.size() * kChunkBytes >= kHugePage / 2;
    const size_t bytes = huge ? 2 * kHugePage : kChunkBytes;
    const std::align_val_t alignment{huge ? kHugePage : alignof(T)};
    std::unique_ptr<T, Free> slab(static_cast<T*>(operator new(bytes, alignment)), Free{alignment});
    T* first = slabs_.emplace_back(std::move(slab)).get();
    prefer_huge_pages(first, bytes);
    for (size_t i = 0; i < bytes / kChunkBytes; ++i) chunks_.push_back(first + i * kChunkSize);
  }

  void swap(Arena& other) noexcept {
    chunks_.swap(other.chunks_);
    slabs_.swap(other.slabs_);
    std::swap(size_, other.size_);
  }

  std::vector<T*> chunks_;
  std::vector<std::unique_ptr<T, Free>> slabs_;
  uint32_t size_ = 0;
};

}  // namespace rewrite

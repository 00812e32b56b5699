// A vector of plain values that keeps its first few inline: most nodes have two inputs and one result.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <span>
#include <type_traits>

namespace rewrite {

template <typename T, uint32_t kInline>
class SmallVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using value_type = T;

  SmallVector() = default;
  SmallVector(std::span<const T> items) { assign(items); }
  SmallVector(std::initializer_list<T> items) { assign({items.begin(), items.size()}); }
  SmallVector(const SmallVector& other) { assign(other); }
  SmallVector(SmallVector&& other) noexcept { swap(other); }
  SmallVector& operator=(SmallVector other) noexcept {
    swap(other);
    return *this;
  }
  ~SmallVector() { release(); }

  T* data() { return capacity_ > kInline ? storage_.heap : reinterpret_cast<T*>(storage_.local); }
  const T* data() const { return capacity_ > kInline ? storage_.heap : reinterpret_cast<const T*>(storage_.local); }
  T* begin() { return data(); }
  T* end() { return data() + size_; }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](size_t i) { return data()[i]; }
  const T& operator[](size_t i) const { return data()[i]; }
  T& back() { return data()[size_ - 1]; }
  const T& back() const { return data()[size_ - 1]; }

  void push_back(T item) {
    if (size_ == capacity_) grow(size_t{2} * capacity_);
    data()[size_++] = item;
  }
  void pop_back() { --size_; }
  void clear() { size_ = 0; }
  void resize(size_t size) {
    reserve(size);
    if (size > size_) std::fill(end(), data() + size, T());
    size_ = static_cast<uint32_t>(size);
  }
  bool contains(const T& item) const { return std::find(begin(), end(), item) != end(); }
  bool operator==(const SmallVector& other) const { return std::equal(begin(), end(), other.begin(), other.end()); }

 private:
  void assign(std::span<const T> items) {
    reserve(items.size());
    T* next = data();
    for (const T& item : items) *next++ = item;
    size_ = static_cast<uint32_t>(items.size());
  }
  void reserve(size_t capacity) {
    if (capacity > capacity_) grow(capacity);
  }
  [[gnu::noinline]] void grow(size_t capacity) {
    T* larger = std::allocator<T>().allocate(capacity);
    std::copy(begin(), end(), larger);
    release();
    storage_.heap = larger;
    capacity_ = static_cast<uint32_t>(capacity);
  }
  void release() {
    if (capacity_ > kInline) std::allocator<T>().deallocate(storage_.heap, capacity_);
  }
  void swap(SmallVector& other) noexcept {
    std::swap(storage_, other.storage_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  union Storage {
    Storage() : heap(nullptr) {}  // Filling all of `local` with zeros would take longer than most uses of it.

    T* heap;
    alignas(T) unsigned char local[sizeof(T[kInline])];
  } storage_;
  uint32_t size_ = 0;
  uint32_t capacity_ = kInline;
};

}  // namespace rewrite

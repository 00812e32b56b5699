#include "engine/tensor/tensor.h"

#include <xxhash.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>

#include "engine/base/file_pages.h"
#include "engine/tensor/buffer.h"
#include "engine/tensor/convert.h"
#include "engine/tensor/mismatch.h"

namespace rewrite {

/// What a tensor and its reshapings share.
struct Elements {
  const void* data = nullptr;
  std::shared_ptr<const void> owner;  ///< While `pending`, the function that loads them, or their Recipe.
  std::atomic<const void*> aligned = nullptr;
  std::atomic<uint64_t> hash = 0;  ///< 0 until it is computed.
  std::atomic<bool> pending = false;
  bool views_file = false;
  std::atomic<int> steps = 0;  ///< Above 0 while they are deferred.
  std::mutex mutex;
  /// Holds the few elements that most constants have.
  alignas(8) char local[16] = {};
};

namespace {

int64_t byte_count(DType dtype, int64_t count) {
  int64_t bytes = 0;
  if (__builtin_mul_overflow(count, element_bytes(dtype), &bytes))
    mismatch("a tensor of {} elements is too large", count);
  return bytes;
}

/// The start of elements that are about to be read.
const void* for_reading(const void* data, int64_t bytes) {
  note_reading({static_cast<const char*>(data), static_cast<size_t>(bytes)});
  return data;
}

bool is_short_view(const Elements& elements, int64_t bytes) {
  return elements.views_file && static_cast<size_t>(bytes) < kShortestNoted;
}

const void* for_reading(const Elements& elements, int64_t bytes) {
  if (is_short_view(elements, bytes)) note_short_reading(static_cast<const char*>(elements.data));
  return for_reading(elements.data, bytes);
}

void check_count(const Sizes& sizes, size_t given) {
  const int64_t needed = element_count(sizes);
  if (static_cast<size_t>(needed) != given) {
    mismatch("the shape {} needs {} elements, but there are {}", to_string(sizes), needed, given);
  }
}

Tensor from_numbers(DType dtype, Sizes sizes, DType source, const void* numbers, size_t count) {
  check_count(sizes, count);
  Tensor tensor = Tensor::allocate(dtype, std::move(sizes));
  convert(source, numbers, dtype, tensor.mutable_data<char>().data(), count);
  return tensor;
}

template <typename T>
T element_as(DType type, const Tensor& tensor, int64_t index) {
  if (index < 0 || index >= tensor.count())
    mismatch("a tensor of {} elements has no element {}", tensor.count(), index);
  T number{};
  convert(tensor.dtype(), tensor.bytes().data() + index * element_bytes(tensor.dtype()), type, &number, 1);
  return number;
}

template <typename T>
std::vector<T> elements_as(DType type, const Tensor& tensor) {
  const char* source = tensor.bytes().data();
  std::vector<T> numbers(tensor.count());
  convert(tensor.dtype(), source, type, numbers.data(), numbers.size());
  return numbers;
}

constexpr int64_t kComparedBytes = 512 << 10;

/// For two tensors of one type and size.
bool reads_alike(const Tensor& a, const Tensor& b) {
  const int64_t width = element_bytes(a.dtype());
  std::string left;
  std::string right;
  for (int64_t first = 0; first < a.count() && left == right; first += kComparedBytes / width) {
    const int64_t count = std::min(kComparedBytes / width, a.count() - first);
    left.resize(count * width);
    right.resize(count * width);
    a.read(first, count, left.data());
    b.read(first, count, right.data());
  }
  return left == right;
}

}  // namespace

struct Tensor::Body {
  DType dtype;
  Sizes sizes;
  int64_t count;
  int64_t bytes;
  std::shared_ptr<Body> original;  ///< The tensor that this one reshapes, if any.
  Elements own;

  Body(DType type, Sizes shape)
      : dtype(type), sizes(std::move(shape)), count(element_count(sizes)), bytes(byte_count(type, count)) {}

  Elements& elements() { return original ? original->own : own; }

  Elements& loaded() {
    Elements& shared = elements();
    if (!shared.pending) return shared;
    const std::scoped_lock lock(shared.mutex);
    if (!shared.pending) return shared;
    const Tensor tensor = shared.steps > 0 ? (*static_cast<const Recipe*>(shared.owner.get()))(0, count)
                                           : (*static_cast<const std::function<Tensor()>*>(shared.owner.get()))();
    if (!tensor || tensor.dtype() != dtype) mismatch("a tensor's data is not of its type, {}", dtype_name(dtype));
    check_count(sizes, tensor.count());
    shared.data = tensor.body_->loaded().data;
    shared.views_file = tensor.body_->elements().views_file;
    shared.owner = tensor.body_;
    shared.steps = 0;
    shared.pending = false;
    return shared;
  }

  /// Null unless the elements are deferred.
  std::shared_ptr<const Recipe> recipe() {
    Elements& shared = elements();
    if (shared.steps == 0) return nullptr;
    const std::scoped_lock lock(shared.mutex);
    return shared.steps > 0 ? std::static_pointer_cast<const Recipe>(shared.owner) : nullptr;
  }
};

int64_t element_count(std::span<const int64_t> sizes) {
  // TensorFlow allows 254 axes, and NumPy 64. Some walks recurse on them.
  constexpr size_t kMostAxes = 255;
  if (sizes.size() > kMostAxes) mismatch("a shape has {} axes, past the limit of {}", sizes.size(), kMostAxes);
  // Zeros stay out of the product, so that the strides of an empty tensor cannot overflow either.
  int64_t product = 1;
  bool empty = false;
  for (const int64_t size : sizes) {
    if (size < 0) mismatch("the shape {} has a negative size", to_string(sizes));
    empty |= size == 0;
    if (size > 0 && __builtin_mul_overflow(product, size, &product)) {
      mismatch("the shape {} has too many elements", to_string(sizes));
    }
  }
  return empty ? 0 : product;
}

std::string to_string(std::span<const int64_t> sizes) {
  std::string text = "[";
  for (const int64_t size : sizes) text += fmt::format("{}{}", text.size() > 1 ? ", " : "", size);
  return text + "]";
}

Tensor Tensor::allocate(DType dtype, Sizes sizes) { return with_buffer(dtype, std::move(sizes), true); }
Tensor Tensor::unfilled(DType dtype, Sizes sizes) { return with_buffer(dtype, std::move(sizes), false); }

Tensor Tensor::with_buffer(DType dtype, Sizes sizes, bool zeroed) {
  if (dtype == DType::string) {
    std::vector<std::string> strings(element_count(sizes));
    return from_strings(std::move(sizes), std::move(strings));
  }
  Tensor tensor;
  tensor.body_ = std::make_shared<Body>(dtype, std::move(sizes));
  Elements& elements = tensor.body_->own;
  if (static_cast<size_t>(tensor.body_->bytes) > sizeof elements.local)
    elements.owner = allocate_buffer(tensor.body_->bytes, zeroed);
  elements.data = elements.owner ? elements.owner.get() : elements.local;
  return tensor;
}

Tensor Tensor::view(DType dtype, Sizes sizes, std::string_view bytes, std::shared_ptr<const void> owner) {
  if (dtype == DType::string) mismatch("a tensor of strings cannot be raw bytes");
  Tensor tensor;
  tensor.body_ = std::make_shared<Body>(dtype, std::move(sizes));
  if (static_cast<size_t>(tensor.body_->bytes) != bytes.size()) {
    mismatch("{}{} needs {} bytes, but there are {}", dtype_name(dtype), to_string(tensor.sizes()), tensor.body_->bytes,
             bytes.size());
  }
  Elements& elements = tensor.body_->own;
  elements.data = bytes.empty() ? elements.local : bytes.data();
  elements.views_file = mapping_at(elements.data) != nullptr;
  elements.owner = std::move(owner);
  return tensor;
}

Tensor Tensor::lazy(DType dtype, Sizes sizes, std::function<Tensor()> load) {
  Tensor tensor;
  tensor.body_ = std::make_shared<Body>(dtype, std::move(sizes));
  tensor.body_->own.owner = std::make_shared<std::function<Tensor()>>(std::move(load));
  tensor.body_->own.pending = true;
  return tensor;
}

Tensor Tensor::deferred(DType dtype, Sizes sizes, int steps, Recipe recipe) {
  Tensor tensor;
  tensor.body_ = std::make_shared<Body>(dtype, std::move(sizes));
  tensor.body_->own.owner = std::make_shared<Recipe>(std::move(recipe));
  tensor.body_->own.steps = std::max(steps, 1);
  tensor.body_->own.pending = true;
  return tensor;
}

Tensor Tensor::from_integers(DType dtype, Sizes sizes, std::span<const int64_t> numbers) {
  return from_numbers(dtype, std::move(sizes), DType::i64, numbers.data(), numbers.size());
}

Tensor Tensor::from_reals(DType dtype, Sizes sizes, std::span<const double> numbers) {
  return from_numbers(dtype, std::move(sizes), DType::f64, numbers.data(), numbers.size());
}

Tensor Tensor::from_strings(Sizes sizes, std::vector<std::string> strings) {
  check_count(sizes, strings.size());
  Tensor tensor;
  tensor.body_ = std::make_shared<Body>(DType::string, std::move(sizes));
  auto owner = std::make_shared<std::vector<std::string>>(std::move(strings));
  tensor.body_->own.data = owner->data();
  tensor.body_->own.owner = std::move(owner);
  return tensor;
}

DType Tensor::dtype() const { return body_->dtype; }
const Sizes& Tensor::sizes() const { return body_->sizes; }
int64_t Tensor::count() const { return body_->count; }

std::string_view Tensor::bytes() const {
  return {static_cast<const char*>(for_reading(body_->loaded(), body_->bytes)), static_cast<size_t>(body_->bytes)};
}

const void* Tensor::aligned() const {
  Elements& elements = body_->loaded();
  const auto alignment = static_cast<uintptr_t>(std::clamp(element_bytes(dtype()), 1, 8));
  if ((reinterpret_cast<uintptr_t>(elements.data) & (alignment - 1)) == 0) return for_reading(elements, body_->bytes);
  const std::scoped_lock lock(elements.mutex);
  if (elements.aligned == nullptr) {
    const std::shared_ptr<void> copy = allocate_buffer(body_->bytes, false);
    std::memcpy(copy.get(), for_reading(elements, body_->bytes), body_->bytes);
    // Views that `bytes` gave out still need the first owner.
    using Owners = std::pair<std::shared_ptr<const void>, std::shared_ptr<const void>>;
    elements.owner = std::make_shared<Owners>(elements.owner, copy);
    elements.aligned = copy.get();
  }
  return for_reading(elements.aligned, body_->bytes);
}

void Tensor::check_range(int64_t first, int64_t count) const {
  if (dtype() == DType::string || first < 0 || count < 0 || count > this->count() - first) {
    mismatch("cannot read {} numbers from {} on of {}{}", count, first, dtype_name(dtype()), to_string(sizes()));
  }
}

Tensor Tensor::read(int64_t first, int64_t count) const {
  check_range(first, count);
  if (const auto recipe = body_->recipe(); recipe && count > 0) return (*recipe)(first, count).reshaped({count});
  Tensor numbers = unfilled(dtype(), {count});
  read(first, count, numbers.mutable_data<char>().data());
  return numbers;
}

void Tensor::read(int64_t first, int64_t count, void* out) const {
  check_range(first, count);
  if (count == 0) return;
  if (const auto recipe = body_->recipe()) return (*recipe)(first, count).read(0, count, out);
  const int64_t width = element_bytes(dtype());
  const std::string_view range(static_cast<const char*>(body_->loaded().data) + first * width, count * width);
  std::memcpy(out, range.data(), range.size());
  if (is_short_view(body_->elements(), body_->bytes)) return note_short_reading(range.data());
  release_file_pages(range);
  note_reading(range);
}

int Tensor::deferred_steps() const { return body_->elements().steps; }

bool Tensor::is_outside_memory() const {
  return deferred_steps() > 0 || (!body_->elements().pending && mapping_at(body_->elements().data) != nullptr);
}

double Tensor::real(int64_t index) const { return element_as<double>(DType::f64, *this, index); }
int64_t Tensor::integer(int64_t index) const { return element_as<int64_t>(DType::i64, *this, index); }
std::vector<double> Tensor::reals() const { return elements_as<double>(DType::f64, *this); }
std::vector<int64_t> Tensor::integers() const { return elements_as<int64_t>(DType::i64, *this); }

Tensor Tensor::reshaped(Sizes sizes) const {
  if (sizes == this->sizes()) return *this;
  check_count(sizes, count());
  Tensor tensor;
  tensor.body_ = std::make_shared<Body>(dtype(), std::move(sizes));
  tensor.body_->original = body_->original ? body_->original : body_;
  return tensor;
}

uint64_t Tensor::hash() const {
  if (!body_) return 0;
  Elements& elements = body_->loaded();
  if (elements.hash == 0) {
    uint64_t code =
        XXH3_64bits_withSeed(for_reading(elements, body_->bytes), body_->bytes, static_cast<uint64_t>(dtype()));
    if (dtype() == DType::string) {
      for (const std::string& text : data<std::string>()) code = XXH3_64bits_withSeed(text.data(), text.size(), code);
    }
    elements.hash = code | 1;
  }
  return XXH3_64bits_withSeed(sizes().data(), rank() * sizeof(int64_t), elements.hash);
}

bool Tensor::identical(const Tensor& other) const {
  if (!body_ || !other.body_) return body_ == other.body_;
  if (dtype() != other.dtype() || sizes() != other.sizes()) return false;
  const Elements& mine = body_->elements();
  const Elements& theirs = other.body_->elements();
  if (&mine == &theirs) return true;
  if (mine.hash != 0 && theirs.hash != 0 && mine.hash != theirs.hash) return false;
  if (dtype() == DType::string) return std::ranges::equal(data<std::string>(), other.data<std::string>());
  if (body_->bytes > kComparedBytes && (is_outside_memory() || other.is_outside_memory())) {
    return reads_alike(*this, other);
  }
  return bytes().data() == other.bytes().data() || bytes() == other.bytes();
}

}  // namespace rewrite

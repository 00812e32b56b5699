#include "engine/tensor/blocks.h"

#include <doctest/doctest.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "engine/base/error.h"
#include "engine/base/file_pages.h"
#include "engine/base/huge_pages.h"
#include "engine/tensor/packing.h"
#include "engine/tensor/transform.h"

namespace rewrite {
namespace {

/// 0, 1, 2, ... as i32, outside memory.
Tensor deferred_count(const Sizes& sizes) {
  return Tensor::deferred(DType::i32, sizes, 1, [](int64_t first, int64_t count) {
    Tensor numbers = Tensor::allocate(DType::i32, {count});
    const std::span<int32_t> out = numbers.mutable_data<int32_t>();
    std::iota(out.begin(), out.end(), static_cast<int32_t>(first));
    return numbers;
  });
}

std::vector<int32_t> read(const Tensor& tensor, int64_t first, int64_t count) {
  std::vector<int32_t> numbers(count);
  tensor.read(first, count, numbers.data());
  return numbers;
}

}  // namespace

TEST_CASE("a deferred tensor stays so until its bytes are asked for") {
  const Tensor tensor = deferred_count({10, 10});
  CHECK(read(tensor.reshaped({100}), 41, 2) == std::vector{41, 42});
  CHECK(tensor.is_outside_memory());
  CHECK(tensor.integer(99) == 99);
  CHECK_FALSE(tensor.is_outside_memory());
  CHECK(read(tensor, 98, 2) == std::vector{98, 99});
  CHECK_THROWS_AS(read(tensor, 99, 2), Error);
}

TEST_CASE("a deferred concatenation can be read from any place") {
  const std::array parts{deferred_count({500, 300}), deferred_count({500, 300})};
  const Tensor wide = concatenate(parts, 1);
  const Tensor tall = concatenate(parts, 0);
  CHECK(read(wide, 600 * 7 + 299, 2) == std::vector{300 * 7 + 299, 300 * 7});
  CHECK(read(wide, 600 * 7 + 599, 2) == std::vector{300 * 7 + 299, 300 * 8});
  CHECK(read(tall, 149'999, 2) == std::vector{149'999, 0});

  std::vector<int32_t> expected(300'000);
  std::ranges::generate(expected, [at = 0]() mutable { return at++ % 150'000; });
  CHECK(read(tall, 0, 300'000) == expected);
  CHECK(wide.deferred_steps() == 2);
  CHECK(tall.deferred_steps() == 2);
}

TEST_CASE("the transposition of a deferred tensor leaves neither in memory") {
  const Tensor source = deferred_count({500, 300});
  const Tensor flipped = transpose(source, Sizes{1, 0});
  CHECK(read(flipped, 500 * 299 + 498, 2) == std::vector{300 * 498 + 299, 300 * 499 + 299});
  CHECK(read(flipped, 499, 2) == std::vector{300 * 499, 1});
  CHECK(flipped.is_outside_memory());
  CHECK(source.is_outside_memory());
}

TEST_CASE("packed bytes can be read from any place") {
  for (const DType type : {DType::u2, DType::i4, DType::f6e2m3, DType::u8, DType::i16}) {
    const Tensor narrow = cast(deferred_count({300'001}), type);
    const Tensor bytes = packed_bytes(narrow);
    CHECK(bytes.is_outside_memory());
    const std::string whole = pack(read_rows(narrow, 0, narrow.count()));
    for (const int64_t first : {int64_t{0}, int64_t{5}, bytes.count() - 7}) {
      CHECK(read_rows(bytes, first, first + 7).bytes() == whole.substr(first, 7));
    }
  }
}

TEST_CASE("a long chain of deferred steps is cut short") {
  Tensor tensor = deferred_count({20'000});
  for (int i = 0; i < 50; ++i) {
    tensor = cast(cast(tensor, DType::f32), DType::i32);
    CHECK(tensor.deferred_steps() < 10);
  }
  CHECK(read(tensor, 19'999, 1) == std::vector{19'999});
}

TEST_CASE("large tensors that differ only in their last element are not identical") {
  const Tensor tensor = deferred_count({300'001});
  Tensor other = read_rows(tensor, 0, 300'001);
  CHECK(tensor.identical(other));
  other.mutable_data<int32_t>().back() = 0;
  CHECK_FALSE(tensor.identical(other));
  CHECK(tensor.is_outside_memory());
}

TEST_CASE("the pages of small tensors are given back once others have been read") {
  // Anonymous pages stand in for a file's, since they come back as zeros.
  constexpr size_t kTensors = 32;
  constexpr size_t kBytes = kTensors * kHugePage;
  void* map = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(map != MAP_FAILED);
  char* start = static_cast<char*>(map);
  for (const bool copies : {false, true}) {
    const FileMapping mapping({start, kBytes}, "weights");
    for (size_t at = 0; at < kBytes; at += kHugePage) {
      start[at] = 1;
      const Tensor tensor = Tensor::view(DType::u8, {1}, {start + at, 1}, nullptr);
      CHECK((copies ? tensor.read(0, 1) : tensor).integer(0) == 1);
    }
    CHECK(start[kBytes / 2] == 0);
    CHECK(start[kBytes - kHugePage] == 1);
  }
  munmap(map, kBytes);
}

TEST_CASE("a short piece of a large tensor is given back at once") {
  void* map = mmap(nullptr, kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(map != MAP_FAILED);
  char* start = static_cast<char*>(map);
  {
    const FileMapping mapping({start, kHugePage}, "weights");
    start[0] = 1;
    const Tensor tensor = Tensor::view(DType::u8, {kHugePage}, mapping.bytes(), nullptr);
    CHECK(tensor.read(0, 1).integer(0) == 1);
    CHECK(start[0] == 0);
  }
  munmap(map, kHugePage);
}

TEST_CASE("memory that maps no file is never given back") {
  const std::string text(1 << 20, 'x');
  CHECK(mapping_at(text.data()) == nullptr);
  release_file_pages(text);
  CHECK(text.find_first_not_of('x') == std::string::npos);
}

}  // namespace rewrite

#include "engine/tensor/buffer.h"

#include <doctest/doctest.h>
#include <sys/resource.h>

#include <csignal>
#include <cstring>

#include "engine/base/file_pages.h"
#include "engine/tensor/tensor.h"

namespace rewrite {
namespace {

constexpr int64_t kSize = 3'000'001;

Tensor filled(char byte) {
  Tensor tensor = Tensor::allocate(DType::u8, {kSize});
  std::memset(tensor.mutable_data<char>().data(), byte, kSize);
  return tensor;
}

bool is_all(std::string_view bytes, char byte) { return bytes == std::string(kSize, byte); }

TEST_CASE("past the budget the oldest tensors move to files, keep their addresses, and go when they die") {
  Tensor older = filled('a');
  const Tensor newer = filled('b');
  const std::string_view view = older.bytes();
  spill_buffers(4'000'000);
  CHECK(older.is_outside_memory());
  CHECK(!newer.is_outside_memory());
  release_file_pages(view);
  release_file_pages(newer.bytes());
  CHECK(is_all(view, 'a'));
  CHECK(is_all(newer.bytes(), 'b'));
  older = {};
  CHECK(mapping_at(view.data()) == nullptr);
}

TEST_CASE("memory that is used again is zeros") {
  filled('a');
  CHECK(is_all(Tensor::allocate(DType::u8, {kSize}).bytes(), '\0'));
}

TEST_CASE("no room for a temporary file is an error, and the tensor stays") {
  const Tensor tensor = filled('a');
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{kSize / 2, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  std::string error;
  setrlimit(RLIMIT_FSIZE, &small);
  try {
    spill_buffers(0);
  } catch (const std::exception& caught) {
    error = caught.what();
  }
  setrlimit(RLIMIT_FSIZE, &usual);
  CHECK(error.ends_with("cannot keep computed tensors there: File too large; name another folder in TMPDIR"));
  CHECK(is_all(tensor.bytes(), 'a'));
}

}  // namespace
}  // namespace rewrite

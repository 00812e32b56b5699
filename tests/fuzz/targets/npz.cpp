// NumPy's archives. Their checksums would keep a fuzzer from the arrays inside, so a bare array is read too.
#include "importers/npz.h"

#include <algorithm>

#include "importers/io/npy.h"
#include "tests/fuzz/target.h"

using namespace rewrite;

extern "C" int fuzz_npz(const uint8_t* data, size_t size) {
  const std::string bytes = fuzz::as_text(data, size);
  std::vector<NamedTensor> arrays;
  std::string written;
  const std::string refusal = fuzz::refusal_of([&] {
    arrays = bytes.starts_with("PK") ? parse_npz(bytes, {.tensor_bytes = 1 << 20})
                                     : std::vector<NamedTensor>{{"array", parse_npy(bytes)}};
    written = serialize_npz(arrays);
  });
  if (!refusal.empty()) return 0;
  fuzz::require(std::ranges::equal(arrays, parse_npz(written), {}, &NamedTensor::tensor, &NamedTensor::tensor),
                "what was written has the same arrays");
  return 0;
}

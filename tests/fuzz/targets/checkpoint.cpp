// A checkpoint's index and its shard, with a line of `=` between them. Checksums would turn away nearly every mutation,
// so it is read without them too.
#include "importers/tensorflow/checkpoint.h"

#include "tests/fuzz/target.h"

using namespace rewrite;

extern "C" int fuzz_checkpoint(const uint8_t* data, size_t size) {
  constexpr std::string_view kDivider = "\n========\n";
  const std::string bytes = fuzz::as_text(data, size);
  const size_t divider = bytes.find(kDivider);
  const auto open = [&](const std::string& path) {
    if (path.ends_with(".index")) return InputFile::from_bytes(bytes.substr(0, divider));
    return InputFile::from_bytes(divider == std::string::npos ? "" : bytes.substr(divider + kDivider.size()));
  };
  for (const tf::Checksums checksums : {tf::Checksums::checked, tf::Checksums::ignored}) {
    fuzz::refusal_of([&] {
      tf::Checkpoint checkpoint("variables", open, checksums);
      for (const auto& entry : checkpoint.entries()) {
        fuzz::refusal_of([&] {
          const Tensor tensor = checkpoint.read(entry.first);
          fuzz::require(tensor.hash() == checkpoint.read(entry.first).hash(), "a tensor is the same each time");
        });
      }
    });
  }
  return 0;
}

// MXNet's weights. Arrays that are encoded anew must be read back the same.
#include <algorithm>

#include "importers/mxnet/params_file.h"
#include "tests/fuzz/target.h"

using namespace rewrite;

extern "C" int fuzz_params(const uint8_t* data, size_t size) {
  const auto file = InputFile::from_bytes(fuzz::as_text(data, size));
  mxnet::ParamsFile params;
  std::string written;
  const std::string refusal = fuzz::refusal_of([&] {
    params = mxnet::parse_params(file);
    for (mxnet::Array& array : params.arrays) {
      if (array.tensor) array.origin = {};
    }
    written = mxnet::encode_params(params).flatten();
  });
  if (!refusal.empty()) return 0;
  const auto written_file = InputFile::from_bytes(written);
  const auto same = [](const mxnet::Array& a, const mxnet::Array& b) {
    return a.name == b.name && !a.tensor == !b.tensor && (!a.tensor || a.tensor == b.tensor);
  };
  fuzz::require(std::ranges::equal(params.arrays, mxnet::parse_params(written_file).arrays, same),
                "what was written has the same arrays");
  return 0;
}

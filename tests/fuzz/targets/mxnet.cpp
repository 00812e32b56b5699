// MXNet's symbol files.
#include "tests/fuzz/round_trip.h"
#include "tests/fuzz/target.h"

using namespace rewrite;

extern "C" int fuzz_mxnet(const uint8_t* data, size_t size) {
  fuzz::round_trip(fuzz::as_text(data, size), {Format::mxnet});
  return 0;
}

// TFLite's flatbuffers.
#include "tests/fuzz/round_trip.h"
#include "tests/fuzz/target.h"

using namespace rewrite;

extern "C" int fuzz_tflite(const uint8_t* data, size_t size) {
  fuzz::round_trip(fuzz::as_text(data, size), {Format::tflite});
  return 0;
}

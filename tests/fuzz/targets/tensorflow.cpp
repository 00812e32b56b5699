// GraphDefs, MetaGraphDefs and SavedModels, binary and text.
#include "tests/fuzz/round_trip.h"
#include "tests/fuzz/target.h"

using namespace rewrite;

extern "C" int fuzz_tensorflow(const uint8_t* data, size_t size) {
  fuzz::round_trip(fuzz::as_text(data, size), {Format::graph_def, Format::meta_graph, Format::saved_model});
  return 0;
}

// ONNX models, binary and text: reading, writing and inference.
#include "engine/facts/inference.h"
#include "tests/fuzz/round_trip.h"
#include "tests/fuzz/target.h"

using namespace rewrite;

extern "C" int fuzz_onnx(const uint8_t* data, size_t size) {
  std::optional<Model> model = fuzz::round_trip(fuzz::as_text(data, size), {Format::onnx});
  if (!model) return 0;
  const Definitions definitions;
  const Limits limits = fuzz::small_limits();
  Inference inference(model->graph, definitions, limits);
  fuzz::refusal_of([&] {
    for (const NodeId node : model->graph.nodes(Graph::kMain)) {
      for (const ValueId result : model->graph[node].outputs) {
        if (result) inference.of(result);
      }
    }
  });
  return 0;
}

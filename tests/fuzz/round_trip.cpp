#include "tests/fuzz/round_trip.h"

#include <algorithm>

#include "engine/graph/invariants.h"
#include "importers/detect.h"
#include "tests/fuzz/target.h"

namespace rewrite::fuzz {
namespace {

void read_constants(const Graph& graph) {
  for (uint32_t index = 0; index < graph.value_capacity(); ++index) {
    const Tensor& constant = graph[ValueId{index}].constant;
    if (constant) refusal_of([&] { constant.hash(); });
  }
}

void write_and_read(const Model& model, const ReadOptions& options) {
  std::string written;
  if (!refusal_of([&] { written = model.writer->serialize(model.graph); }).empty()) return;
  // A graph with nothing in it takes no bytes, and bytes with no control character pass for text.
  if (model.format != Format::mxnet && detect_encoding(written) == Encoding::text) return;
  Model again;
  const std::string refusal = refusal_of([&] { again = parse_model(written, options); });
  require(refusal.empty(), "what was written can be read", refusal);
  require(again.graph.op_count() == model.graph.op_count(), "what was written has the same ops");
}

}  // namespace

Limits small_limits() { return {.tensor_bytes = 1 << 20, .list_length = 10'000, .loop_steps = 100}; }

std::optional<Model> round_trip(const std::string& bytes, std::initializer_list<Format> formats) {
  ReadOptions options{.format = *formats.begin(), .limits = small_limits()};
  refusal_of([&] {
    refuse_foreign(bytes);
    const Format detected = detect_format(bytes);
    if (std::ranges::count(formats, detected) > 0) options.format = detected;
  });
  Model model;
  if (!refusal_of([&] { model = parse_model(bytes, options); }).empty()) return std::nullopt;
  const std::string broken = broken_invariant(model.graph);
  require(broken.empty(), "a graph keeps its invariants", broken);
  read_constants(model.graph);
  write_and_read(model, options);

  // Now the writer cannot copy, and must encode.
  for (const ScopeId scope : model.graph.scopes()) {
    for (const NodeId node : model.graph.nodes(scope)) model.graph.mark_edited(node);
  }
  write_and_read(model, options);
  return model;
}

}  // namespace rewrite::fuzz

#include "engine/verify/search/specimen.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "engine/graph/queries.h"
#include "engine/ops/spelling.h"

namespace rewrite::search {
namespace {

constexpr size_t kMostParts = 400;

std::string symbol_name(size_t position) {
  constexpr std::string_view kLetters = "NMKLPQ";
  return position < kLetters.size() ? std::string(1, kLetters[position]) : fmt::format("N{}", position);
}

Part input_part(const Type& declared, Tensor data) {
  Part part{.kind = NodeKind::input, .tensor = std::move(data), .unranked = !declared.shape};
  for (const Dim size : declared.shape.value_or(Dims())) {
    part.axes.push_back(size.is_number() ? Axis::fixed : size.is_named() ? Axis::shared : Axis::own);
  }
  return part;
}

class Extraction {
 public:
  Extraction(Inference& inference, std::span<const Feed> inputs)
      : inference_(inference), graph_(inference.environment().graph), inputs_(inputs) {
    specimen.target = {graph_.framework(), graph_[Graph::kMain].opset};
  }

  bool add(NodeId id) {
    const Node& node = graph_[id];
    std::optional<Part> part = node.is_op() ? op_part(node) : leaf_part(node.outputs[0]);
    if (part) parts_[id] = specimen.add(std::move(*part)).part;
    return part.has_value();
  }

  Edge edge(ValueId value) const {
    const auto found = value ? parts_.find(graph_[value].producer) : parts_.end();
    return found != parts_.end() ? Edge{found->second, graph_[value].index} : Edge{};
  }

  Specimen specimen;

 private:
  std::optional<Part> leaf_part(ValueId id) const {
    const Value& value = graph_[id];
    const auto fed = std::ranges::find(inputs_, id, &Feed::value);
    const Tensor& tensor = fed != inputs_.end() ? fed->data.tensor : value.constant;
    if (!tensor || !is_numeric(tensor.dtype())) return {};
    if (fed == inputs_.end()) return Part{.kind = NodeKind::constant, .tensor = tensor};
    return input_part(value.declared ? *value.declared : Type::of(tensor), tensor);
  }

  std::optional<Part> op_part(const Node& node) {
    const Schema* schema = inference_.environment().schema(node);
    std::optional<Call> call = schema != nullptr ? to_newest(*schema, node) : Call{.attributes = node.attributes};
    if (!call || has_bodies(node) || node.outputs.empty()) return {};
    for (const ValueId input : schema == nullptr ? node.inputs : ValueIds()) call->inputs.push_back({input});

    Part part{.op = node.op, .results = node.outputs.size()};
    for (const Argument& input : call->inputs) {
      part.inputs.push_back(input.tensor && !input.value
                                ? specimen.add({.kind = NodeKind::constant, .tensor = input.tensor})
                                : edge(input.value));
    }
    for (const Attribute& attribute : call->attributes) {
      const AttributeSchema* known = schema != nullptr ? schema->newest().attribute(attribute.name.text()) : nullptr;
      if (schema != nullptr && (known == nullptr || known->derived)) continue;
      const auto coerced = known != nullptr ? coerce(attribute.value, known->kind) : std::nullopt;
      part.attributes.push_back({attribute.name, coerced.value_or(attribute.value)});
    }
    const Type type = node.outputs[0] ? inference_.of(node.outputs[0]).type : Type();
    part.former_sizes = likely_sizes(type);
    part.former_dtype = type.dtype;
    return part;
  }

  Inference& inference_;
  const Graph& graph_;
  std::span<const Feed> inputs_;
  std::map<NodeId, int> parts_;
};

}  // namespace

Edge Specimen::add(Part part) {
  parts.push_back(std::move(part));
  return {static_cast<int>(parts.size()) - 1};
}

void Specimen::tidy() {
  std::vector<Part> old = std::exchange(parts, {});
  std::vector<int> places(old.size(), -1);
  const auto place = [&](const auto& self, int part) -> int {
    if (part < 0 || places[part] >= 0) return part < 0 ? part : places[part];
    while (!old[part].inputs.empty() && !old[part].inputs.back()) old[part].inputs.pop_back();
    for (Edge& input : old[part].inputs) input.part = self(self, input.part);
    return places[part] = add(std::move(old[part])).part;
  };
  std::vector<Edge> distinct;
  for (const Edge output : outputs) {
    const Edge placed{place(place, output.part), output.result};
    if (placed && std::ranges::count(distinct, placed) == 0) distinct.push_back(placed);
  }
  outputs = std::move(distinct);
  for (int part = 0; part < std::ssize(old); ++part) {
    if (places[part] < 0 && old[part].idle) place(place, part);
  }
}

int64_t Specimen::elements() const {
  int64_t count = 0;
  for (const Part& part : parts) count += part.is_op() ? 0 : part.tensor.count();
  return count;
}

std::vector<Type> Specimen::declared_types() const {
  std::vector<Type> types(parts.size());
  Sizes named;  // The size of each shared symbol, and -1 for one that is not shared.
  for (size_t i = 0; i < parts.size(); ++i) {
    const Part& part = parts[i];
    if (part.kind != NodeKind::input) continue;
    types[i] = part.unranked ? Type{part.dtype()} : Type::of(part.tensor);
    for (size_t axis = 0; !part.unranked && axis < std::min(part.axes.size(), part.tensor.rank()); ++axis) {
      if (part.axes[axis] == Axis::fixed) continue;
      const int64_t size = part.axes[axis] == Axis::shared ? part.sizes()[axis] : -1;
      const size_t position = size < 0 ? named.size() : std::ranges::find(named, size) - named.begin();
      if (position == named.size()) named.push_back(size);
      (*types[i].shape)[axis] = Dim::symbol(symbol_name(position));
    }
  }
  return types;
}

Sizes likely_sizes(const Type& type) {
  if (!type.shape) return {2, 3};
  Sizes sizes;
  for (const Dim size : *type.shape)
    sizes.push_back(size.is_number() && size.number() <= kMostElements ? size.number() : 3);
  return sizes;
}

std::optional<Specimen> specimen_of(Inference& inference, std::span<const NodeId> nodes,
                                    std::span<const ValueId> outputs, std::span<const Feed> inputs,
                                    std::span<const std::pair<ValueId, Symbol>> names) {
  Extraction extraction(inference, inputs);
  if (nodes.size() > kMostParts || !std::ranges::all_of(nodes, [&](NodeId id) { return extraction.add(id); }))
    return {};
  for (const ValueId output : outputs) extraction.specimen.outputs.push_back(extraction.edge(output));
  for (const auto& [value, name] : names) {
    if (const Edge edge = extraction.edge(value)) extraction.specimen.parts[edge.part].names[edge.result] = name;
  }
  if (extraction.specimen.elements() > kMostElements) return {};
  return std::move(extraction.specimen);
}

}  // namespace rewrite::search

#include "importers/onnx/scope_reader.h"

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/graph/order.h"
#include "engine/graph/queries.h"
#include "importers/io/wire.h"
#include "importers/onnx/tensors.h"
#include "importers/onnx/types.h"
#include "importers/onnx/value_index.h"

namespace rewrite::onnx {

/// A scope's fields by their part, each whole.
struct Parts {
  std::vector<std::string_view> nodes, initializers, inputs, outputs, infos, annotations, defaults;

  std::vector<std::string_view>* of_graph(uint32_t tag) {
    switch (tag) {
      case bytes_tag(GraphField::node): return &nodes;
      case bytes_tag(GraphField::initializer):
      case bytes_tag(GraphField::sparse_initializer): return &initializers;
      case bytes_tag(GraphField::input): return &inputs;
      case bytes_tag(GraphField::output): return &outputs;
      case bytes_tag(GraphField::value_info): return &infos;
      case bytes_tag(GraphField::annotation): return &annotations;
      default: return nullptr;
    }
  }
  std::vector<std::string_view>* of_function(uint32_t tag) {
    switch (tag) {
      case bytes_tag(FunctionField::node): return &nodes;
      case bytes_tag(FunctionField::input): return &inputs;
      case bytes_tag(FunctionField::output): return &outputs;
      case bytes_tag(FunctionField::value_info): return &infos;
      case bytes_tag(FunctionField::default_attribute): return &defaults;
      default: return nullptr;
    }
  }
};

namespace {

constexpr size_t kLargeFile = size_t{16} << 20;

std::string_view first_result(std::string_view node) {
  for (const Field& field : Fields(payload_of(node))) {
    if (field.tag == bytes_tag(NodeField::output)) return field.payload;
  }
  return {};
}

/// How many inputs a node passes to its body.
size_t passed_inputs(const Node& owner, int opset) {
  if (owner.op.is(Framework::onnx, "If")) return 0;
  // The first Scan keeps its sequence lengths to itself.
  return owner.inputs.size() - (owner.op.is(Framework::onnx, "Scan") && opset < 9 ? 1 : 0);
}

}  // namespace

struct ScopeReader::Frame {
  /// An input that is not yet defined in the scope when its node is read.
  struct Unresolved {
    NodeId node;
    uint32_t slot;
    std::string_view name;
  };
  struct Body {
    NodeId owner;
    ScopeId scope;
  };

  ScopeId scope;
  const Frame* outer;
  int64_t depth;
  bool is_function;
  const Parts& parts;
  ValueIndex values;
  std::vector<NodeId> nodes;  ///< Read, and not yet attached.
  std::vector<Unresolved> unresolved;
  std::vector<Body> bodies;
  ScopeSource source;

  ValueId find(std::string_view name) const {
    for (const Frame* frame = this; frame != nullptr; frame = frame->outer) {
      if (const ValueId value = frame->values.find(name)) return value;
    }
    return {};
  }
};

void ScopeReader::read(ScopeId scope, const Frame* outer, NodeId owner) {
  const int64_t depth = outer != nullptr ? outer->depth + 1 : 0;
  if (depth > limits_.body_depth) past_limit("body_depth", limits_.body_depth, "the nesting of bodies");
  const bool is_function = graph_[scope].kind == ScopeKind::function;
  Parts parts;
  for (const Field& field : Fields(graph_[scope].origin)) {
    auto* part = is_function ? parts.of_function(field.tag) : parts.of_graph(field.tag);
    if (part != nullptr) part->push_back(field.whole);
  }
  const size_t expected = parts.nodes.size() + parts.initializers.size() + parts.inputs.size();
  Frame frame{scope, outer, depth, is_function, parts, ValueIndex(graph_, expected)};

  for (const std::string_view whole : parts.initializers) read_initializer(frame, whole);
  read_inputs(frame, owner);
  attach_in_order(graph_, std::exchange(frame.nodes, {}));
  frame.values.for_each_fetched(parts.nodes, first_result, [&](std::string_view whole) {
    const NodeId node = read_node(frame, whole);
    // For as long as the file is in order, each node is attached while it is still in the cache.
    if (frame.unresolved.empty() && frame.bodies.empty()) {
      graph_.attach(node);
    } else {
      frame.nodes.push_back(node);
    }
  });
  connect(frame);
  read_outputs(frame);

  for (const std::string_view whole : parts.infos) {
    std::shared_ptr<const Type> type;
    Mention& info = frame.source.infos.emplace_back(read_mention(whole, false, type));
    info.value = frame.find(info.name);
    if (!info.value || graph_.scope_of(info.value) != scope) continue;
    // Nothing holds a caller to what the file says of an input elsewhere than in its own entry.
    Value& value = graph_[info.value];
    if (!value.declared && graph_[value.producer].kind != NodeKind::input) value.declared = std::move(type);
  }
  for (const std::string_view whole : parts.annotations) {
    const std::string_view name = bytes_field(payload_of(whole), AnnotationField::tensor_name);
    frame.source.annotations.push_back({whole, name, frame.find(name)});
    keep_parameters(frame, payload_of(whole));
  }
  std::vector<std::string_view> graphs;
  for (const std::string_view whole : parts.defaults) {
    graph_[scope].defaults.push_back(attributes_.read(payload_of(whole), graphs));
  }
  source_.scopes.resize(graph_.scope_capacity());
  source_.scopes[scope.index] = std::move(frame.source);
}

/// The writer brings back an initializer that only an annotation names, but it cannot do so for a node.
void ScopeReader::keep_parameters(const Frame& frame, std::string_view annotation) {
  for (const Field& field : Fields(annotation)) {
    if (field.tag != bytes_tag(AnnotationField::parameter)) continue;
    const ValueId value = frame.find(bytes_field(field.payload, EntryField::value));
    if (!value) continue;
    Node& producer = graph_[graph_[value].producer];
    if (producer.op) producer.pinned = producer.kept = true;
  }
}

void ScopeReader::define(Frame& frame, ValueId value) {
  const ValueId first = frame.values.add(value);
  if (!first) return;
  const auto definition = [&](ValueId defined) {
    const Node& node = graph_.producer(defined);
    if (!node.op) return std::string(node.origin.empty() ? "as an input" : "as an initializer");
    return fmt::format("by {}{}", printable(node.op.short_name()), node.name.empty() ? "" : " " + quote(node.name));
  };
  fail("the value {} is defined twice: {} and {}", quote(graph_[value].name), definition(first), definition(value));
}

void ScopeReader::read_initializer(Frame& frame, std::string_view whole) {
  const Field field = field_of(whole);
  const bool sparse = field.number() == GraphField::sparse_initializer;
  std::string_view name =
      bytes_field(sparse ? bytes_field(field.payload, SparseField::values) : field.payload, TensorField::name);
  if (name.empty()) fail("an initializer has no name");
  // Names are read again and again, which would keep a page of each weight in memory.
  if (source_.message->bytes().size() > kLargeFile) name = graph_.keep(std::string(name));
  Tensor tensor;
  try {
    tensor = sparse ? read_sparse_tensor(field.payload, source_, limits_) : read_tensor(field.payload, source_);
  } catch (const Error& error) {
    fail("the initializer {}: {}", quote(name), error.what());
  }
  // One that cannot be decoded is a value of which nothing is known: an input that the scope does not list.
  const NodeId node = graph_.add_node(frame.scope, tensor ? NodeKind::constant : NodeKind::input);
  const ValueId value = graph_.add_result(node, name);
  graph_[node].origin = whole;
  graph_[value].constant = std::move(tensor);
  define(frame, value);
  frame.nodes.push_back(node);
  frame.source.initializers.push_back({whole, name, value});
}

Mention ScopeReader::read_mention(std::string_view whole, bool name_only, std::shared_ptr<const Type>& type) {
  if (name_only) return {whole, payload_of(whole)};
  Mention mention{whole};
  for (const Field& field : Fields(payload_of(whole))) {
    if (field.tag == bytes_tag(ValueInfoField::name)) mention.name = field.payload;
    if (field.tag != bytes_tag(ValueInfoField::type) || field.payload.empty()) continue;
    const auto [known, added] = types_.try_emplace(field.payload);
    if (added) {
      *known = std::make_shared<const Type>(read_type(field.payload));
      source_.types.emplace(*known, field.payload);
    }
    type = *known;
    mention.type = type.get();
  }
  return mention;
}

void ScopeReader::read_inputs(Frame& frame, NodeId owner) {
  Scope& scope = graph_[frame.scope];
  const bool overridable = source_.ir_version >= kUnlistedInitializers ||
                           (owner && passed_inputs(graph_[owner], scope.opset) == frame.parts.inputs.size());
  for (const std::string_view whole : frame.parts.inputs) {
    std::shared_ptr<const Type> type;
    Mention& input = frame.source.inputs.emplace_back(read_mention(whole, frame.is_function, type));
    if (input.name.empty()) fail("input {} has no name", frame.source.inputs.size());
    const ValueId initializer = frame.values.find(input.name);
    if (!initializer || graph_.producer(initializer).state == NodeState::attached) {
      input.value = graph_.add_input(frame.scope, input.name, std::move(type));
      define(frame, input.value);
      continue;
    }
    input.value = initializer;
    Value& value = graph_[input.value];
    if (overridable) {
      if (!type && value.constant) type = std::make_shared<const Type>(Type{value.constant.dtype()});
      if (value.constant) scope.input_defaults.emplace_back(input.value, std::exchange(value.constant, {}));
      graph_[value.producer].kind = NodeKind::input;
      scope.inputs.push_back(input.value);
    }
    value.declared = std::move(type);
    graph_.attach(value.producer);
  }
  std::erase_if(frame.nodes, [&](NodeId node) { return graph_[node].state == NodeState::attached; });
}

NodeId ScopeReader::read_node(Frame& frame, std::string_view whole) {
  const NodeId id = graph_.add_node(frame.scope, NodeKind::op);
  Node& node = graph_[id];
  node.origin = whole;
  const std::string_view message = payload_of(whole);
  std::string_view op_type;
  std::string_view domain;
  std::string_view overload;
  size_t attributes = 0;
  SmallVector<std::string_view, 4> inputs;
  std::vector<std::string_view> placements;
  for (const Field& field : Fields(message)) {
    switch (field.tag) {
      case bytes_tag(NodeField::input): inputs.push_back(field.payload); break;
      case bytes_tag(NodeField::output):
        if (field.payload.empty()) {
          node.outputs.push_back({});
        } else {
          graph_.add_result(id, field.payload);
        }
        break;
      case bytes_tag(NodeField::name): node.name = field.payload; break;
      case bytes_tag(NodeField::op_type): op_type = field.payload; break;
      case bytes_tag(NodeField::domain): domain = short_domain(field.payload); break;
      case bytes_tag(NodeField::overload): overload = field.payload; break;
      case bytes_tag(NodeField::attribute): ++attributes; break;
      case bytes_tag(NodeField::placement): placements.push_back(field.payload); break;
      default: break;
    }
  }
  frame.values.for_each_fetched(inputs, std::identity(), [&](std::string_view name) {
    const ValueId value = frame.values.find(name);
    if (!value && !name.empty()) frame.unresolved.push_back({id, static_cast<uint32_t>(node.inputs.size()), name});
    node.inputs.push_back(value);
  });
  if (!placements.empty()) node.device = source_.devices.add(placements);
  if (op_type.empty()) fail("the node {} has no op", quote(display_name(graph_, id)));
  if (domain.empty() && overload.empty()) {
    Op& op = ops_[op_type];
    if (!op) op = Op(Framework::onnx, op_type);
    node.op = op;
  } else {
    node.op = Op(Framework::onnx, op_type, domain, overload);
  }
  for (const ValueId result : node.outputs) {
    if (result) define(frame, result);
  }
  if (attributes == 0) return id;
  node.attributes.reserve(attributes);
  try {
    read_attributes(frame, id, message);
  } catch (const Error& error) {
    fail("an attribute of {}: {}", describe(graph_, id), error.what());
  }
  return id;
}

void ScopeReader::read_attributes(Frame& frame, NodeId id, std::string_view message) {
  Node& node = graph_[id];
  for (const Field& field : Fields(message)) {
    if (field.tag != bytes_tag(NodeField::attribute)) continue;
    std::vector<std::string_view> graphs;
    Attribute attribute = attributes_.read(field.payload, graphs);
    // A list of graphs becomes a run of attributes with one name, so that what each reads from outside is seen.
    for (const std::string_view graph : graphs) {
      const ScopeId body = graph_.add_scope(ScopeKind::body, frame.scope);
      graph_[body].origin = graph;
      frame.bodies.push_back({id, body});
      node.attributes.push_back({attribute.name, body, attribute.origin});
    }
    if (graphs.empty()) node.attributes.push_back(std::move(attribute));
  }
  const bool plain = node.attributes.size() == 1 && node.inputs.empty() && node.outputs.size() == 1 && node.outputs[0];
  if (!plain || !node.op.is(Framework::onnx, "Constant")) return;
  if (Tensor tensor = attributes_.constant_of(node.attributes[0])) {
    node.kind = NodeKind::constant;
    node.attributes = Attributes();
    graph_[node.outputs[0]].constant = std::move(tensor);
  }
}

void ScopeReader::connect(Frame& frame) {
  frame.values.for_each_fetched(frame.unresolved, &Frame::Unresolved::name, [&](const Frame::Unresolved& input) {
    const ValueId value = frame.find(input.name);
    if (!value) fail("{} has a dangling input: nothing defines {}", describe(graph_, input.node), quote(input.name));
    graph_[input.node].inputs[input.slot] = value;
  });
  for (const auto& [owner, body] : frame.bodies) read(body, &frame, owner);
  attach_in_order(graph_, frame.nodes);
}

void ScopeReader::read_outputs(Frame& frame) {
  std::vector<ValueId> outputs;
  frame.source.outputs.reserve(frame.parts.outputs.size());
  const auto name_of = [&](std::string_view whole) {
    return frame.is_function ? payload_of(whole) : bytes_field(payload_of(whole), ValueInfoField::name);
  };
  frame.values.for_each_fetched(frame.parts.outputs, name_of, [&](std::string_view whole) {
    std::shared_ptr<const Type> type;
    Mention& output = frame.source.outputs.emplace_back(read_mention(whole, frame.is_function, type));
    output.value = frame.find(output.name);
    if (!output.value) fail("the output {} is dangling: nothing defines it", quote(output.name));
    if (graph_.scope_of(output.value) != frame.scope) {
      // ONNX forbids a body to give out an outer value. An Identity carries it, and is written if the body changes.
      const NodeId carrier = graph_.add_node(frame.scope, NodeKind::op, Op(Framework::onnx, "Identity"));
      graph_[carrier].inputs = {output.value};
      output.value = carriers_.emplace_back(graph_.add_result(carrier, output.name));
      graph_.attach(carrier);
    }
    Value& value = graph_[output.value];
    if (!value.declared && graph_[value.producer].kind != NodeKind::input) value.declared = std::move(type);
    outputs.push_back(output.value);
  });
  graph_.set_outputs(frame.scope, std::move(outputs));
}

void ScopeReader::finish() {
  for (const ValueId carrier : carriers_) graph_.rename(carrier, graph_.unique_name(graph_[carrier].name));
  source_.node_count = graph_.node_capacity();
}

}  // namespace rewrite::onnx

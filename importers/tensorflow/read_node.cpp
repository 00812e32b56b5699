#include "importers/tensorflow/read_node.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/ops/spelling.h"
#include "importers/tensorflow/attr_value.h"
#include "importers/tensorflow/fields.h"
#include "importers/tensorflow/types.h"

namespace rewrite::tf {
namespace {

/// Up to this version a Placeholder's empty shape meant an unknown one.
constexpr int64_t kLastWithoutScalarPlaceholders = 21;

template <typename T>
const T* attribute_as(const Node& node, std::string_view name) {
  return std::get_if<T>(find_attribute(node.attributes, name));
}

/// Of two entries with one key, a protobuf map keeps the later.
void drop_overridden(Attributes& attributes) {
  constexpr size_t kFew = 16;
  const auto overridden = [&](const Attribute& a) {
    return std::any_of(&a + 1, std::as_const(attributes).data() + attributes.size(),
                       [&](const Attribute& b) { return a.name == b.name; });
  };
  if (attributes.size() <= kFew && std::ranges::none_of(attributes, overridden)) return;
  NameMap<const char*> last(attributes.size());
  for (const Attribute& attribute : attributes) last[attribute.name.text()] = attribute.origin.data();
  std::erase_if(attributes, [&](const Attribute& a) { return last[a.name.text()] != a.origin.data(); });
}

}  // namespace

NodeId NodeReader::read(const Field& field, ScopeId scope) {
  const NodeId id = graph_.add_node(scope, NodeKind::op);
  Node& node = graph_[id];
  node.origin = field.whole;
  std::string_view op;
  SmallVector<std::string_view, 8> entries;
  for (const Field& part : Fields(field.payload)) {
    switch (part.tag) {
      case bytes_tag(node_def::kName): node.name = part.payload; break;
      case bytes_tag(node_def::kOp): op = part.payload; break;
      case bytes_tag(node_def::kDevice): node.device = symbol(part.payload); break;
      case bytes_tag(node_def::kAttr): entries.push_back(part.payload); break;
      default: break;
    }
  }
  if (node.name.empty()) fail("a node has no name; its op is {}", quote(op));
  if (op.empty()) fail("node {} has no op", quote(node.name));
  const auto [known, is_new] = ops_.try_emplace(op);
  if (is_new) *known = Op(Framework::tf, op);
  node.op = *known;

  try {
    const Schema* schema = find_schema(node.op, 0);
    node.attributes.reserve(entries.size());
    for (const std::string_view entry : entries) read_attribute(entry, schema, node);
    drop_overridden(node.attributes);
    int64_t count = 0;
    for (const ResultGroup& group : result_groups(node, signatures_).value_or(ResultGroups())) {
      count += std::min<int64_t>(group.count, INT32_MAX);
    }
    add_results(id, std::max<int64_t>(count, 1));
    if (scope == Graph::kMain && (op == "Placeholder" || op == "PlaceholderV2")) {
      make_input(node);
    } else if (scope == Graph::kMain && fed_.size() > 0 && fed_.find(node.name) != nullptr) {
      node.pinned = node.fed = true;
    } else if (op == "Const") {
      make_constant(node);
    } else if (const auto* shapes = attribute_as<OpaqueAttribute>(node, "_output_shapes")) {
      declare_shapes(node, schema, shapes->bytes);
    }
  } catch (const Error& error) {
    fail("{} {}: {}", printable(op), quote(node.name), error.what());
  }
  return id;
}

void NodeReader::add_results(NodeId id, int64_t count) {
  const Node& node = graph_[id];
  if (node.outputs.empty()) graph_.add_result(id, node.name);
  if (count > std::ssize(node.outputs)) results_.take(count - node.outputs.size(), node.name);
  while (std::ssize(node.outputs) < count) {
    graph_.add_result(id, graph_.keep(fmt::format("{}:{}", node.name, node.outputs.size())));
  }
}

void NodeReader::read_attribute(std::string_view entry, const Schema* schema, Node& node) {
  std::string_view key;
  std::string_view value;
  for (const Field& field : Fields(entry)) {
    if (field.tag == bytes_tag(entry::kKey)) key = field.payload;
    if (field.tag == bytes_tag(entry::kValue)) value = field.payload;
  }
  node.attributes.push_back({symbol(key), read_attr_value(value, kind_of(schema, key), source_), entry});
}

/// A Const whose value cannot be read, as in a summary that left large ones out, stays an op.
void NodeReader::make_constant(Node& node) {
  const auto* tensor = attribute_as<Tensor>(node, "value");
  const auto* dtype = attribute_as<DType>(node, "dtype");
  if (tensor == nullptr || (dtype != nullptr && *dtype != tensor->dtype())) return;
  node.kind = NodeKind::constant;
  graph_[node.outputs[0]].constant = *tensor;
  std::erase_if(node.attributes, [](const Attribute& a) { return a.name == "value" || a.name == "dtype"; });
  node.attributes.shrink_to_fit();
}

void NodeReader::make_input(Node& node) {
  const auto* dtype = attribute_as<DType>(node, "dtype");
  const auto* shape = attribute_as<Sizes>(node, "shape");
  const bool old = producer_ <= kLastWithoutScalarPlaceholders && node.op.name() == "Placeholder";
  const bool known = shape != nullptr && !(old && shape->empty());
  node.kind = NodeKind::input;
  graph_[node.outputs[0]].declared = std::make_shared<Type>(
      make_type(dtype != nullptr ? *dtype : DType::unknown, known ? std::optional(*shape) : std::nullopt));
}

void NodeReader::declare_shapes(const Node& node, const Schema* schema, std::string_view shapes) {
  const auto sizes = read_shape_list(shapes);
  for (size_t i = 0; i < std::min(sizes.size(), node.outputs.size()); ++i) {
    const DType dtype = schema != nullptr ? result_dtype(*schema, node.attributes, i) : DType::unknown;
    graph_[node.outputs[i]].declared = std::make_shared<Type>(make_type(dtype, sizes[i]));
  }
}

Symbol NodeReader::symbol(std::string_view text) {
  const auto [known, is_new] = symbols_.try_emplace(text);
  if (is_new && !text.empty()) *known = Symbol(text);
  return *known;
}

std::string_view node_message(const Node& node) {
  std::string_view origin = node.origin;
  return origin.empty() ? origin : take_field(origin).payload;
}

}  // namespace rewrite::tf

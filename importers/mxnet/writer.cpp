// From a graph back to MXNet's pair of files. A node that was read keeps its op's alias and its attributes' texts.
#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/name_map.h"
#include "engine/base/text.h"
#include "engine/graph/queries.h"
#include "importers/io/output_files.h"
#include "importers/io/output_place.h"
#include "importers/mxnet/attribute_text.h"
#include "importers/mxnet/source.h"

namespace rewrite::mxnet {
namespace {

/// Whether an op takes this input as auxiliary state; none if the op is unknown.
std::optional<bool> is_state(const Node& node, size_t slot) {
  const Schema* schema = newest_schema(node.op);
  if (schema == nullptr) return std::nullopt;
  return slot < schema->inputs.size() && slot < node.inputs.size() && schema->inputs[slot].is_reference;
}

class Encoder {
 public:
  Encoder(const Source& source, const Graph& graph)
      : source_(source), graph_(graph), positions_(graph.node_capacity()) {
    symbol = {.version = source.symbol.version, .properties = source.symbol.properties};
    params.numpy_shapes = source.numpy_shapes();
    const std::vector<Array>& arrays = source.params.arrays;
    has_prefixes_ =
        arrays.empty() || std::ranges::any_of(arrays, [](const Array& array) { return !array.prefix.empty(); });

    const std::vector<NodeId> order = graph.nodes(Graph::kMain);
    for (const NodeId id : order) {
      if (!graph[id].is_op() && provenance(id).record != nullptr) variables_[graph[id].name] = id;
    }
    for (const NodeId id : order) {
      positions_[id.index] = static_cast<uint32_t>(symbol.nodes.size());
      try {
        symbol.nodes.push_back(graph[id].is_op() ? encode_op(id) : encode_variable(id));
      } catch (const Error& error) {
        fail("cannot write {}: {}", describe(graph, id), error.what());
      }
    }
    for (const ValueId output : graph[Graph::kMain].outputs) symbol.heads.push_back(entry(output));
    keep_other_arrays();
  }

  SymbolFile symbol;
  ParamsFile params;

 private:
  Provenance provenance(NodeId id) const {
    return id.index < source_.nodes.size() ? source_.nodes[id.index] : Provenance();
  }

  Entry entry(ValueId id) const { return {positions_[graph_[id].producer.index], graph_[id].index}; }

  NodeRecord encode_op(NodeId id) const {
    const Node& node = graph_[id];
    const Provenance from = provenance(id);
    NodeRecord record = from.record != nullptr ? *from.record : NodeRecord{std::string(node.op.name())};
    if (from.record == nullptr) {
      if (node.op.framework() != Framework::mx) fail("it is no MXNet op");
      print_attributes(node.attributes, record);
      if (!node.device.empty()) record.attributes.emplace_back("__ctx_group__", node.device.text());
    }
    if (node.name != from.name) record.name = node.name;
    const std::vector<Entry> old_inputs = std::exchange(record.inputs, {});
    for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
      // MXNet tells from the attributes which inputs there are, so an omitted one holds no place.
      if (!node.inputs[slot]) continue;
      record.inputs.push_back(entry(node.inputs[slot]));
      record.inputs.back().version = slot < old_inputs.size() ? old_inputs[slot].version : is_state(node, slot) == true;
    }
    record.controls.clear();
    for (const ValueId control : node.controls) record.controls.push_back(entry(control).node);
    return record;
  }

  NodeRecord encode_variable(NodeId id) {
    const Provenance from = provenance(id);
    const Value& value = graph_[graph_[id].outputs[0]];
    NodeRecord record = from.record != nullptr ? *from.record : NodeRecord{"null"};
    record.name = own_name(id);
    if (from.array != nullptr) {
      params.arrays.push_back(*from.array);
    } else if (value.constant) {
      // Without NumPy's shapes there are no scalars, and a list of one broadcasts as they would.
      const bool is_scalar = value.constant.rank() == 0 && !params.numpy_shapes;
      params.arrays.push_back({.tensor = is_scalar ? value.constant.reshaped({1}) : value.constant});
      declare_type(Type::of(params.arrays.back().tensor), params.numpy_shapes, record);
    }
    if (!value.constant && (value.redeclared || from.record == nullptr)) {
      declare_type(value.declared ? *value.declared : Type(), params.numpy_shapes, record);
    }
    if (from.array != nullptr || value.constant) {
      params.arrays.back().name = own_name(id);
      if (has_prefixes_) params.arrays.back().prefix = role(value, from.array);
    }
    return record;
  }

  /// Variables of one name would be bound to one array.
  std::string_view own_name(NodeId id) {
    const std::string_view name = graph_[id].name;
    if (name.empty() || *variables_.try_emplace(name, id).first != id) fail("a variable needs a name of its own");
    return name;
  }

  /// Loaders look for a weight only under the role that its users give it, which a rule may have changed.
  std::string_view role(const Value& value, const Array* old) const {
    const bool was_state = old != nullptr && old->prefix == "aux:";
    const auto takes_as_state = [&](Use use) { return is_state(graph_[use.node], use.slot).value_or(was_state); };
    return std::ranges::any_of(value.uses, takes_as_state) || (was_state && value.use_count() == 0) ? "aux:" : "arg:";
  }

  /// Arrays that belonged to no variable may be another symbol's.
  void keep_other_arrays() {
    NameMap<bool> were_variables;
    for (const Provenance& from : source_.nodes) {
      if (from.array != nullptr) were_variables[from.array->name] = true;
    }
    for (const Array& array : source_.params.arrays) {
      if (were_variables.find(array.name) != nullptr) continue;
      if (variables_.find(array.name) != nullptr) {
        fail("cannot write variable {}: the weights hold another array of that name", quote(array.name));
      }
      params.arrays.push_back(array);
    }
  }

  const Source& source_;
  const Graph& graph_;
  std::vector<uint32_t> positions_;  ///< By NodeId.
  NameMap<NodeId> variables_;
  bool has_prefixes_ = true;
};

class PairWriter : public Writer {
 public:
  explicit PairWriter(std::unique_ptr<const Source> source) : source_(std::move(source)) {}

  void write(const Graph& graph, const std::string& path, Encoding, OutputFiles& files) const override {
    const InputFile* weights = source_->params_bytes.get();
    if (is_edited(graph)) {
      const Encoder encoded(*source_, graph);
      if (weights != nullptr || !encoded.params.arrays.empty()) {
        files.add(params_path(path), encode_params(encoded.params));
      }
      Rope text;
      text.adopt(print_symbol(encoded.symbol));
      files.add(path, text);
    } else {
      if (weights != nullptr) files.add_copy(params_path(path), *weights);
      files.add_copy(path, *source_->symbol_bytes);
    }
    files.commit();
  }

  std::string serialize(const Graph& graph) const override {
    const Encoder encoded(*source_, graph);
    if (!encoded.params.arrays.empty()) fail("an MXNet model with weights takes two files, so it needs a path");
    return is_edited(graph) ? print_symbol(encoded.symbol) : std::string(source_->symbol_bytes->bytes());
  }

 private:
  static bool is_edited(const Graph& graph) {
    const Scope& main = graph[Graph::kMain];
    return main.edited || std::ranges::any_of(main.inputs, [&](ValueId input) { return graph[input].redeclared; });
  }

  /// The weights that were read are overwritten only along with their symbol, whose other epochs stay as they are.
  std::string params_name(const std::string& symbol_path) const {
    const InputFile* weights = source_->params_bytes.get();
    const bool in_place = source_->symbol_bytes->is_at(symbol_path);
    if (in_place && weights != nullptr) {
      for (const std::string& epoch : params_beside(symbol_path)) {
        if (weights->is_at(epoch)) return epoch;
      }
    }
    std::string path = path_prefix(symbol_path) + "-0000.params";
    if (weights != nullptr && weights->is_at(path)) {
      fail("{}: its weights would overwrite the input's, {}; choose another name", printable(symbol_path),
           printable(path));
    }
    return path;
  }

  /// A link for just one of the two files would pair it with some other model's.
  std::string params_path(const std::string& symbol_path) const {
    const OutputPlace symbol(symbol_path);
    if (symbol.is_stream) {
      fail("{}: cannot write: an MXNet model with weights takes two files, so the output must be a file",
           printable(symbol_path));
    }
    std::string path = params_name(symbol_path);
    if (OutputPlace(path).target != path_prefix(symbol.target) + path.substr(path.rfind('-'))) {
      fail("{}: cannot write: a symbolic link would part it from its weights, {}; choose another name",
           printable(symbol_path), printable(path));
    }
    return path;
  }

  std::unique_ptr<const Source> source_;
};

}  // namespace

std::unique_ptr<Writer> make_writer(std::unique_ptr<const Source> source) {
  return std::make_unique<PairWriter>(std::move(source));
}

}  // namespace rewrite::mxnet

#include "importers/mxnet/reader.h"

#include <algorithm>
#include <array>

#include "engine/base/error.h"
#include "engine/base/name_map.h"
#include "engine/base/text.h"
#include "engine/graph/order.h"
#include "engine/ops/spelling.h"
#include "importers/io/result_budget.h"
#include "importers/mxnet/attribute_text.h"
#include "importers/mxnet/source.h"

namespace rewrite::mxnet {
namespace {

const Schema* schema_of(const NodeRecord& record) { return newest_schema(Op(Framework::mx, record.op)); }

/// Makes the changes that MXNet makes as it loads an old file.
void upgrade(SymbolFile& file) {
  constexpr int64_t kStoresState = 900;
  constexpr int64_t kHasOptionalAxis = 905;
  if (file.version >= kHasOptionalAxis) return;
  std::vector<NodeRecord> added;
  for (NodeRecord& record : file.nodes) {
    if (record.op == "argmax" || record.op == "argmin") {
      std::erase(record.attributes, TextPairs::value_type("axis", "-1"));
    }
    const Schema* schema = file.version < kStoresState ? schema_of(record) : nullptr;
    for (size_t i = record.inputs.size(); schema != nullptr && i < schema->inputs.size(); ++i) {
      if (!schema->inputs[i].is_reference) break;
      record.inputs.push_back({static_cast<uint32_t>(file.nodes.size() + added.size()), 0, 1});
      added.push_back({"null", fmt::format("{}_{}", record.name, schema->inputs[i].name.text()), record.attributes});
    }
  }
  file.nodes.insert(file.nodes.end(), added.begin(), added.end());
  file.version = kHasOptionalAxis;
}

void load_params(Model& model, const ReadOptions& options, Source& source) {
  std::string path = options.params;
  if (path.empty() && !source.symbol_bytes->path().empty()) {
    const std::vector<std::string> epochs = params_beside(model.path);
    if (!epochs.empty()) path = epochs.back();
    if (epochs.size() > 1) {
      model.warnings.push_back(
          fmt::format("there are weights for {} epochs; read the last, {} (--params chooses another)", epochs.size(),
                      printable(path)));
    }
  }
  if (path.empty()) return;
  source.params_bytes = model.files.emplace_back(InputFile::open(path));
  try {
    source.params = parse_params(source.params_bytes);
    if (!source.params.arrays.empty() && source.params.arrays[0].name.empty()) fail("its arrays have no names");
  } catch (const Error& error) {
    fail("cannot read the weights in {}: {}", printable(path), error.what());
  }
}

bool keeps_rank(Op op) {
  constexpr std::array<std::string_view, 5> kOps = {"BatchNorm", "Cast", "Dropout", "Pad", "_copy"};
  return op.name().ends_with("_scalar") || std::ranges::count(kOps, op.name()) > 0;
}

/// Few files give their inputs a shape, but a convolution's kernel tells how many axes its data has.
std::optional<Dims> shape_from_window(const Graph& graph, ValueId data) {
  constexpr int kMostSteps = 8;
  for (int step = 0; step < kMostSteps; ++step) {
    const auto use = std::ranges::find(graph[data].uses, 0U, &Use::slot);
    if (use == graph[data].uses.end() || graph[use->node].inputs.empty()) break;
    const Node& user = graph[use->node];
    if (user.op.name() == "Convolution" || user.op.name() == "Deconvolution") {
      const auto* kernel = std::get_if<std::vector<int64_t>>(find_attribute(user.attributes, Symbol("kernel")));
      if (kernel == nullptr) break;
      Dims shape;
      for (size_t axis = 0; axis < kernel->size() + 2; ++axis) shape.push_back(Dim::fresh());
      return shape;
    }
    if (!keeps_rank(user.op)) break;
    data = user.outputs[0];
  }
  return std::nullopt;
}

class GraphBuilder {
 public:
  GraphBuilder(Source& source, Model& model)
      : source_(source),
        records_(source.symbol.nodes),
        graph_(model.graph),
        warnings_(model.warnings),
        ids_(records_.size()),
        used_results_(records_.size(), 1),
        results_(source.symbol_bytes->bytes().size()) {}

  void build() {
    survey();
    // Weights and feeds go by the names of variables, and callers by those of heads, so these choose first.
    for (uint32_t i = 0; i < records_.size(); ++i) {
      if (records_[i].is_variable()) add_variable(i);
    }
    for (const Entry& head : source_.symbol.heads) add_op(head.node);
    for (uint32_t i = 0; i < records_.size(); ++i) add_op(i);
    connect();
    assume_input_types();
    if (!source_.params.arrays.empty() && !found_weights_) {
      warnings_.push_back(
          fmt::format("no array in {} has the name of a variable", printable(source_.params_bytes->path())));
    }
    graph_.mark_unedited();
  }

 private:
  void survey() {
    const auto note = [&](const Entry& entry) {
      if (records_[entry.node].is_variable() && entry.output != 0) {
        fail("variable {} has no result {}", quote(records_[entry.node].name), entry.output);
      }
      used_results_[entry.node] = std::max(used_results_[entry.node], entry.output + 1);
    };
    for (const NodeRecord& record : records_) {
      std::ranges::for_each(record.inputs, note);
      taken_.try_emplace(record.name);
    }
    std::ranges::for_each(source_.symbol.heads, note);
    for (const Array& array : source_.params.arrays) arrays_[array.name] = &array;
  }

  NodeId add_node(uint32_t position, NodeKind kind, Op op, std::string_view name) {
    const NodeRecord& record = records_[position];
    const NodeId id = ids_[position] = graph_.add_node(Graph::kMain, kind, op, name);
    graph_[id].origin = record.op;
    for (const char* key : {"ctx_group", "__ctx_group__"}) {
      if (const std::string* group = record.attribute(key)) graph_[id].device = Symbol(*group);
    }
    taken_[name].owner = id;
    source_.nodes.push_back({&record, nullptr, name});
    graph_.add_result(id, name);
    return id;
  }

  void add_variable(uint32_t position) {
    const NodeRecord& record = records_[position];
    // MXNet binds variables by name, so two of one name are one.
    if ((ids_[position] = taken_[record.name].owner)) return;
    const Array* array = arrays_[record.name];
    const bool is_loaded = array != nullptr && array->tensor;
    const NodeId id = add_node(position, is_loaded ? NodeKind::constant : NodeKind::input, {}, record.name);
    source_.nodes.back().array = array;
    found_weights_ |= array != nullptr;
    if (is_loaded) {
      graph_[graph_[id].outputs[0]].constant = array->tensor;
      return;
    }
    graph_[Graph::kMain].inputs.push_back(graph_[id].outputs[0]);
    if (array != nullptr) {
      warnings_.push_back(
          fmt::format("weight {} is sparse or has no data, so rules see it as an input", quote(record.name)));
    }
  }

  void add_op(uint32_t position) {
    if (ids_[position]) return;
    const NodeRecord& record = records_[position];
    const Schema* schema = schema_of(record);
    Call call{.attributes = parse_attributes(record, schema)};
    const size_t fixed = schema != nullptr ? fixed_result_count(*schema, call).value_or(1) : 1;
    const size_t results = std::max<size_t>(fixed, used_results_[position]);
    results_.take(results - 1, record.name);

    const std::string_view name = free_name(record.name, results);
    const NodeId id =
        add_node(position, NodeKind::op, schema != nullptr ? schema->op : Op(Framework::mx, record.op), name);
    graph_[id].attributes = std::move(call.attributes);
    for (size_t i = 1; i < results; ++i) {
      const std::string_view result = graph_.keep(fmt::format("{}:{}", name, i));
      taken_[result].owner = id;
      graph_.add_result(id, result);
    }
  }

  /// The name itself if no node has it yet, and otherwise with a suffix that gives no other name of the file.
  std::string_view free_name(std::string_view name, size_t results) {
    const auto results_are_free = [&](std::string_view stem) {
      for (size_t i = 1; i < results; ++i) {
        if (taken_.find(fmt::format("{}:{}", stem, i)) != nullptr) return false;
      }
      return true;
    };
    if (!name.empty() && !taken_[name].owner && results_are_free(name)) return name;
    while (true) {
      std::string candidate = fmt::format("{}_{}", name, ++taken_[name].last_suffix);
      if (taken_.find(candidate) == nullptr && results_are_free(candidate)) return graph_.keep(std::move(candidate));
    }
  }

  ValueId value(const Entry& entry) const { return graph_[ids_[entry.node]].outputs[entry.output]; }

  void connect() {
    std::vector<NodeId> order;
    for (size_t i = 0; i < records_.size(); ++i) {
      if (source_.nodes[ids_[i].index].record != &records_[i]) continue;
      Node& node = graph_[ids_[i]];
      for (const Entry& input : records_[i].inputs) node.inputs.push_back(value(input));
      for (const uint32_t control : records_[i].controls) node.controls.push_back(value({control}));
      order.push_back(ids_[i]);
    }
    attach_in_order(graph_, order);
    std::vector<ValueId> outputs;
    for (const Entry& head : source_.symbol.heads) outputs.push_back(value(head));
    graph_.set_outputs(Graph::kMain, std::move(outputs));
  }

  /// MXNet binds an input that states no type as f32. A Cast after it, or weights of another precision, suggest that
  /// its callers ask for another type, and then it stays unknown.
  void assume_input_types() {
    const bool all_f32 = std::ranges::none_of(source_.params.arrays, [](const Array& array) {
      return array.tensor && is_float(array.tensor.dtype()) && array.tensor.dtype() != DType::f32;
    });
    for (const ValueId id : graph_[Graph::kMain].inputs) {
      Value& input = graph_[id];
      const NodeRecord& record = *source_.nodes[input.producer.index].record;
      Type type = declared_type(record, source_.numpy_shapes());
      const bool is_cast =
          std::ranges::any_of(input.uses, [&](Use use) { return graph_[use.node].op.is(Framework::mx, "Cast"); });
      if (type.dtype == DType::unknown && all_f32 && !is_cast) type.dtype = DType::f32;
      if (!type.shape) type.shape = shape_from_window(graph_, id);
      input.declared = std::make_shared<const Type>(std::move(type));
    }
  }

  struct NameUse {
    NodeId owner;
    uint32_t last_suffix = 0;
  };

  Source& source_;
  const std::vector<NodeRecord>& records_;
  Graph& graph_;
  std::vector<std::string>& warnings_;
  std::vector<NodeId> ids_;  ///< By position, as is the next.
  std::vector<uint32_t> used_results_;
  ResultBudget results_;
  NameMap<NameUse> taken_;  ///< Every name of the file, and those made up since.
  NameMap<const Array*> arrays_;
  bool found_weights_ = false;
};

}  // namespace
}  // namespace rewrite::mxnet

void rewrite::read_mxnet(Model& model, const std::shared_ptr<const InputFile>& file, const ReadOptions& options) {
  auto source = std::make_unique<mxnet::Source>();
  source->symbol_bytes = file;
  source->symbol = mxnet::parse_symbol(file->bytes());
  mxnet::upgrade(source->symbol);
  mxnet::load_params(model, options, *source);
  model.graph = Graph(Framework::mx);
  mxnet::GraphBuilder(*source, model).build();
  model.writer = mxnet::make_writer(std::move(source));
}

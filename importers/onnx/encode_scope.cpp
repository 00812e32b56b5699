#include <algorithm>
#include <unordered_set>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/graph/fetching.h"
#include "engine/graph/queries.h"
#include "importers/io/splice.h"
#include "importers/onnx/encoder.h"
#include "importers/onnx/types.h"

namespace rewrite::onnx {
namespace {

bool is_attached(const Graph& graph, ValueId value) {
  return value && graph.producer(value).state == NodeState::attached;
}

/// The value that has an annotated tensor's name, or else the tensor itself under its new one; false if it is gone.
ValueId annotated_value(const Graph& graph, const Mention& annotation, const NameMap<ValueId>& values) {
  if (const ValueId* value = values.find(annotation.name)) return *value;
  return is_attached(graph, annotation.value) ? annotation.value : ValueId();
}

template <typename Visit>
void for_each_parameter(const Mention& annotation, Visit visit) {
  for (const Field& field : Fields(payload_of(annotation.whole))) {
    if (field.tag == bytes_tag(AnnotationField::parameter)) visit(bytes_field(field.payload, EntryField::value));
  }
}

/// The scales and zero points that only annotations use, so that the engine took them for dead.
NameMap<ValueId> lost_parameters(const Graph& graph, const ScopeSource& stated, const NameMap<ValueId>& values) {
  NameMap<ValueId> lost;
  for (const Mention& annotation : stated.annotations) {
    if (!annotated_value(graph, annotation, values)) continue;
    for_each_parameter(annotation, [&](std::string_view name) {
      if (values.find(name) == nullptr) lost.try_emplace(name);
    });
  }
  return lost;
}

/// Finds the file's entry for a value that may have been renamed, or have taken another's place.
class Entries {
 public:
  Entries(const Graph& graph, std::span<const Mention> stated) : graph_(graph), stated_(stated) {}

  /// `position` is where the entry is likely to stand.
  const Mention* of(ValueId id, size_t position = 0) {
    const Value& value = graph_[id];
    const Mention* named = entry_named(value.name, position);
    if (named != nullptr && (named->value == id || named->type == value.declared.get())) return named;
    if (by_value_.empty()) {
      for (const Mention& entry : stated_) by_value_.try_emplace(entry.value.index, &entry);
    }
    const auto own = by_value_.find(id.index);
    if (own != by_value_.end() && (value.redeclared || own->second->type == value.declared.get())) return own->second;
    return named != nullptr && value.redeclared && !is_attached(graph_, named->value) ? named : nullptr;
  }

 private:
  const Mention* entry_named(std::string_view name, size_t position) {
    if (position < stated_.size() && stated_[position].name == name) return &stated_[position];
    if (by_name_.size() == 0) {
      for (const Mention& entry : stated_) by_name_.try_emplace(entry.name, &entry);
    }
    const Mention* const* found = by_name_.find(name);
    return found != nullptr ? *found : nullptr;
  }

  const Graph& graph_;
  std::span<const Mention> stated_;
  // Made on first need.
  NameMap<const Mention*> by_name_;
  std::unordered_map<uint32_t, const Mention*> by_value_;
};

}  // namespace

bool Encoder::is_clean(ScopeId scope) const {
  return scope.index < source_.scopes.size() && !changes_.edited(scope) && !touches_tensors_;
}

void Encoder::write_graph(ScopeId scope, std::string_view fallback_name) {
  const std::string_view message = scope.index < source_.scopes.size() ? graph_[scope].origin : "";
  if (is_clean(scope)) return out_.borrow(message);
  const ScopeSource& stated = source_[scope];
  const NameMap<ValueId> values = stated.annotations.empty() ? NameMap<ValueId>() : values_by_name(graph_, scope);
  const NameMap<ValueId> lost = lost_parameters(graph_, stated, values);

  FieldSet replaced{GraphField::node,
                    GraphField::initializer,
                    GraphField::input,
                    GraphField::output,
                    GraphField::value_info,
                    GraphField::annotation,
                    GraphField::sparse_initializer};
  if (message.empty()) replaced |= {GraphField::name};
  std::vector<ValueId> new_constants;
  splice(out_, message, replaced, [&](uint32_t number) {
    switch (number) {
      case GraphField::node: new_constants = write_nodes(scope, number); break;
      case GraphField::name: out_.bytes_field(number, fallback_name); break;
      case GraphField::initializer:
        write_initializers(scope, number, lost);
        for (const ValueId value : new_constants) {
          out_.nested(number, [&] { weights_.write(graph_[value].constant, changes_.name(value)); });
        }
        break;
      case GraphField::input: write_inputs(scope, new_constants); break;
      case GraphField::output: write_outputs(scope); break;
      case GraphField::value_info: write_infos(scope, number); break;
      case GraphField::annotation: write_annotations(scope, values); break;
      default: write_initializers(scope, number, lost);
    }
  });
}

/// Gives the new constants that are to be initializers.
std::vector<ValueId> Encoder::write_nodes(ScopeId scope, uint32_t number) {
  const bool in_function = changes_.in_function(scope);
  std::vector<ValueId> new_constants;
  size_t bare_inputs = 0;
  for (NodeId id = graph_[scope].first; id; id = graph_[id].next) {
    const Node& node = graph_[id];
    fetch_after(graph_, id);
    const bool is_new = id.index >= source_.node_count;
    if (node.is_op() || (node.op && !is_new)) {
      write_node(id, number);
    } else if (node.kind == NodeKind::input) {
      bare_inputs += is_new && graph_[node.outputs[0]].use_count() > 0 ? 1 : 0;
    } else if (is_new && in_function) {
      write_constant_node(id, number);
    } else if (is_new) {
      new_constants.push_back(node.outputs[0]);
    }
  }
  if (bare_inputs > graph_[scope].inputs.size()) fail("a body was copied with an initializer of an unknown type");
  return new_constants;
}

void Encoder::write_initializers(ScopeId scope, uint32_t number, const NameMap<ValueId>& annotated) {
  std::unordered_set<uint32_t> listed;
  for (const ValueId input : graph_[scope].inputs) listed.insert(input.index);
  for (const Mention& initializer : source_[scope].initializers) {
    const Field field = field_of(initializer.whole);
    if (field.number() != number) continue;
    const auto write = [&](std::string_view name) {
      if (name == initializer.name && !touches_tensors_) return out_.borrow(initializer.whole);
      out_.nested(number, [&] {
        number == GraphField::initializer ? weights_.copy(field.payload, name)
                                          : weights_.copy_sparse(field.payload, name);
      });
    };
    const Value& value = graph_[initializer.value];
    const bool needed = value.constant || value.use_count() > 0 || listed.contains(initializer.value.index);
    if (needed && is_attached(graph_, initializer.value)) write(changes_.name(initializer.value));
    if (annotated.size() > 0 && annotated.find(initializer.name) != nullptr) write(initializer.name);
  }
}

/// Writes a ValueInfoProto, keeping what still holds of the file's entry for that input, output or value.
void Encoder::write_declaration(uint32_t number, ValueId id, const Mention* stated) {
  const Value& value = graph_[id];
  const std::string_view name = changes_.name(id);
  const bool is_new_input =
      graph_[value.producer].kind == NodeKind::input && value.producer.index >= source_.node_count;
  const bool is_as_read = !value.redeclared && !is_new_input;
  const bool same_type = stated != nullptr && (is_as_read || value.declared.get() == stated->type);
  if (same_type && name == stated->name) return out_.borrow(stated->whole);

  FieldSet replaced{ValueInfoField::name};
  if (!same_type) replaced |= {ValueInfoField::type};
  out_.nested(number, [&] {
    splice(out_, stated != nullptr ? payload_of(stated->whole) : "", replaced, [&](uint32_t field) {
      if (field == ValueInfoField::name) return out_.bytes_field(field, name);
      const auto known = source_.types.find(value.declared);
      if (known != source_.types.end() && !value.constant) return out_.borrowed_field(field, known->second);
      const Type type = value.constant ? Type::of(value.constant) : value.declared ? *value.declared : Type();
      if (is_writable(type)) out_.nested(field, [&] { write_type(out_, type); });
    });
  });
}

void Encoder::write_inputs(ScopeId scope, std::span<const ValueId> new_constants) {
  const bool lists_constants = changes_.ir_version() < kUnlistedInitializers;
  std::span<const ValueId> waiting = graph_[scope].inputs;
  for (const Mention& input : source_[scope].inputs) {
    if (!waiting.empty() && waiting.front() == input.value) {
      waiting = waiting.subspan(1);
    } else if (!lists_constants || !is_attached(graph_, input.value) || graph_.producer(input.value).origin.empty() ||
               (!graph_[input.value].constant && graph_[input.value].use_count() == 0)) {
      continue;
    }
    write_declaration(GraphField::input, input.value, &input);
  }
  Entries entries(graph_, source_[scope].inputs);
  for (const ValueId input : waiting) write_declaration(GraphField::input, input, entries.of(input));
  if (!lists_constants) return;
  for (const ValueId constant : new_constants) write_declaration(GraphField::input, constant, nullptr);
}

void Encoder::write_outputs(ScopeId scope) {
  const std::vector<Mention>& stated = source_[scope].outputs;
  Entries entries(graph_, stated);
  const std::vector<ValueId>& outputs = graph_[scope].outputs;
  // A body's outputs are known by position, and the model's by name.
  const bool positional = scope != Graph::kMain && outputs.size() == stated.size();
  for (size_t i = 0; i < outputs.size(); ++i) {
    write_declaration(GraphField::output, outputs[i], positional ? &stated[i] : entries.of(outputs[i], i));
  }
}

void Encoder::write_infos(ScopeId scope, uint32_t number) {
  const std::vector<Mention>& stated = source_[scope].infos;
  if (stated.empty() && !changes_.redeclares()) return;
  // The values that may have taken over an entry's name, or that need an entry of their own.
  NameMap<ValueId> changed;
  std::vector<ValueId> redeclared;
  for_each_value(graph_, scope, [&](ValueId id) {
    const Value& value = graph_[id];
    if (!value.declared) return;
    if (value.redeclared) {
      const bool described = value.output_count > 0 || !graph_[value.producer].is_op();
      if (!described && is_writable(*value.declared)) redeclared.push_back(id);
    } else if (value.producer.index >= source_.node_count || changes_.edited(value.producer)) {
      changed[value.name] = id;
    }
  });

  for (const Mention& info : stated) {
    const Value* value = is_attached(graph_, info.value) ? &graph_[info.value] : nullptr;
    // An outer value that the main graph does not describe may have other sizes now, and no mark to show it.
    if (value != nullptr && changes_.redeclares() && graph_.scope_of(info.value) != scope) continue;
    const bool is_renamed = value != nullptr && value->declared.get() == info.type && value->output_count == 0;
    if (value != nullptr && !value->redeclared && (value->name == info.name || is_renamed)) {
      write_declaration(number, info.value, &info);
    } else if (const ValueId* heir = changed.find(info.name);
               heir != nullptr && graph_[*heir].declared.get() == info.type) {
      write_declaration(number, *heir, &info);
    }
  }
  // What one call of a function is given says nothing of the next.
  if (changes_.in_function(scope)) return;
  Entries entries(graph_, stated);
  for (const ValueId value : redeclared) write_declaration(number, value, entries.of(value));
}

void Encoder::write_annotations(ScopeId scope, const NameMap<ValueId>& values) {
  for (const Mention& annotation : source_[scope].annotations) {
    const ValueId value = annotated_value(graph_, annotation, values);
    if (!value) continue;
    out_.nested(GraphField::annotation, [&] {
      splice_text(out_, payload_of(annotation.whole), AnnotationField::tensor_name, changes_.name(value));
    });
  }
}

}  // namespace rewrite::onnx

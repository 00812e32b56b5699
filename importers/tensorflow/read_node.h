// One NodeDef as a detached node with its results. Its inputs are left as text, since nodes come in any order.
#pragma once

#include <vector>

#include "engine/graph/graph.h"
#include "engine/ops/schema.h"
#include "importers/io/result_budget.h"
#include "importers/io/wire.h"
#include "importers/tensorflow/results.h"
#include "importers/tensorflow/tensor_proto.h"

namespace rewrite::tf {

class NodeReader {
 public:
  /// `fed` names the nodes of the main scope that a caller may feed, and `producer` is the GraphDef's version.
  NodeReader(Graph& graph, const Signatures& signatures, const NameMap<bool>& fed, TensorSource source,
             int64_t producer, uint64_t file_size)
      : graph_(graph),
        signatures_(signatures),
        fed_(fed),
        source_(std::move(source)),
        producer_(producer),
        results_(file_size) {}

  /// The node's `origin` is the whole field, tag included. Throws an Error that names the node.
  NodeId read(const Field& field, ScopeId scope);
  /// Gives a node results up to this count.
  void add_results(NodeId id, int64_t count);

 private:
  void read_attribute(std::string_view entry, const Schema* schema, Node& node);
  void make_constant(Node& node);
  void make_input(Node& node);
  void declare_shapes(const Node& node, const Schema* schema, std::string_view shapes);
  Symbol symbol(std::string_view text);

  Graph& graph_;
  const Signatures& signatures_;
  const NameMap<bool>& fed_;
  TensorSource source_;
  int64_t producer_;
  ResultBudget results_;
  // Interning takes a lock, and a model has few distinct words.
  NameMap<Op> ops_;
  NameMap<Symbol> symbols_;
};

/// The NodeDef in a node's `origin`; empty for a new node.
std::string_view node_message(const Node& node);

}  // namespace rewrite::tf

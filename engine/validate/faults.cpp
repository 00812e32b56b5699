#include "engine/validate/faults.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/base/text.h"
#include "engine/facts/expansion.h"
#include "engine/graph/downstream.h"
#include "engine/graph/draft.h"
#include "engine/graph/fetching.h"
#include "engine/graph/queries.h"
#include "engine/validate/node_check.h"

namespace rewrite {
namespace {

constexpr std::string_view kInFunction = "in its function, ";

std::string thorough_fault(Inference& inference, NodeId id);

/// A function is checked with the types of each call.
std::string call_fault(Inference& inference, NodeId call) {
  Graph& graph = inference.environment().graph;
  const Inference::Nested nested(inference, call);
  const Draft draft(graph);
  expand(inference, call, graph[call].inputs);
  const uint32_t end = graph.node_capacity();
  for (NodeId id = draft.first_node(); id.index < end; ++id.index) {
    const std::string fault = graph[id].is_op() ? thorough_fault(inference, id) : "";
    if (!fault.empty()) return fmt::format("{}{}: {}", kInFunction, describe(graph, id), fault);
  }
  return {};
}

std::string thorough_fault(Inference& inference, NodeId id) {
  const Graph& graph = inference.environment().graph;
  const Node& node = graph[id];
  if (inference.function(node.op)) return call_fault(inference, id);
  std::string fault = schema_fault(inference, id);
  if (!fault.empty()) return fault;
  for (const ValueId result : node.outputs) {
    if (result) inference.of(result);  // Upstream first, without recursion.
  }
  return printable(inference.fault(id));
}

/// ONNX wants an element type and a rank for each input and output of the main graph.
void check_interface(const Graph& graph, bool all, std::vector<Fault>& faults) {
  if (!graph.conventions().declares_values) return;
  const auto check = [&](ValueId id, std::string_view role) {
    const Value& value = graph[id];
    const bool is_new_input = role == "input" && graph[value.producer].edited;
    if (value.constant || !(all || value.redeclared || is_new_input)) return;
    const Type type = value.declared != nullptr ? *value.declared : Type();
    if (type.container != Container::tensor || (type.dtype != DType::unknown && type.shape)) return;
    const std::string_view dtype = type.dtype != DType::unknown ? dtype_name(type.dtype) : "f32";
    faults.push_back({{},
                      fmt::format("the {} {}", role, quote(value.name)),
                      fmt::format("its {} cannot be inferred; give its real sizes, in the form --{} '{}={}[N,3]'",
                                  type.dtype != DType::unknown ? "rank" : "type", role == "input" ? role : "add-output",
                                  printable(value.name), dtype)});
  };
  for (const ValueId input : graph[Graph::kMain].inputs) check(input, "input");
  for (const ValueId output : graph[Graph::kMain].outputs) {
    if (graph.producer(output).kind != NodeKind::input) check(output, "output");
  }
}

}  // namespace

std::vector<Fault> faults_of_changes(Inference& inference) {
  const Graph& graph = inference.environment().graph;
  std::vector<ValueId> redeclared;
  for (ValueId id{0}; id.index < graph.value_capacity(); ++id.index) {
    if (graph[id].redeclared && graph.producer(id).state == NodeState::attached) redeclared.push_back(id);
  }
  const std::vector<bool> retyped = redeclared.empty() ? std::vector<bool>() : downstream_of(graph, redeclared);
  const auto is_retyped = [&](ValueId value) { return value && value.index < retyped.size() && retyped[value.index]; };

  std::vector<Fault> faults;
  for (const ScopeId scope : graph.scopes()) {
    if (!graph[scope].edited && retyped.empty()) continue;
    for (NodeId id = graph[scope].first; id; id = graph[id].next) {
      const Node& node = graph[id];
      fetch_after(graph, id);
      if (!node.is_op()) continue;
      // Any other rewrite keeps the shape of each value, and its new nodes were inferred as they were built.
      const bool is_reached = !retyped.empty() && (std::ranges::any_of(node.inputs, is_retyped) ||
                                                   std::ranges::any_of(node.outputs, is_retyped));
      if (!is_reached && !node.edited && !node.origin.empty()) continue;
      std::string reason = is_reached ? thorough_fault(inference, id) : schema_fault(inference, id);
      if (!reason.empty()) faults.push_back({id, describe(graph, id), std::move(reason)});
    }
  }
  check_interface(graph, false, faults);
  return faults;
}

std::vector<Fault> all_faults(Inference& inference) {
  const Graph& graph = inference.environment().graph;
  std::vector<Fault> faults;
  for (const NodeId id : ops_in_order(graph)) {
    std::string reason = thorough_fault(inference, id);
    if (!reason.empty()) faults.push_back({id, describe(graph, id), std::move(reason)});
  }
  check_interface(graph, true, faults);
  return faults;
}

void drop_old_faults(const Graph& graph, std::vector<Fault>& faults, std::span<const Fault> old) {
  std::set<NodeId> nodes;
  // A fault can outlive its node, as when that is inlined.
  std::set<std::string_view> orphaned;
  for (const Fault& fault : old) {
    nodes.insert(fault.node);
    if (!fault.node || (fault.node.index < graph.node_capacity() && graph[fault.node].state == NodeState::attached))
      continue;
    const std::string_view reason = fault.reason;
    orphaned.insert(reason.starts_with(kInFunction) ? reason.substr(reason.rfind("`: ") + 3) : reason);
  }
  std::erase_if(faults, [&](const Fault& fault) {
    return nodes.contains(fault.node) ||
           (fault.node && graph[fault.node].origin.empty() && orphaned.contains(fault.reason));
  });
  // An invalid node leaves the types after it unknown, which is no news.
  if (!faults.empty() && faults[0].node) std::erase_if(faults, [](const Fault& fault) { return !fault.node; });
}

std::string list_faults(std::span<const Fault> faults) {
  constexpr size_t kMostListed = 10;
  std::string lines;
  for (const Fault& fault : faults.first(std::min(faults.size(), kMostListed)))
    lines += fmt::format("\n  {}: {}", fault.subject, fault.reason);
  if (faults.size() > kMostListed) lines += fmt::format("\n  and {} more", faults.size() - kMostListed);
  return lines;
}

}  // namespace rewrite

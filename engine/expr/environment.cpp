#include "engine/expr/environment.h"

#include "engine/expr/interpreter.h"

namespace rewrite {

Environment::Environment(Graph& graph, Facts& facts, const Definitions& definitions, const Limits& limits,
                         std::vector<ParamSetting> settings)
    : graph(graph),
      facts(facts),
      limits(limits),
      definitions_(definitions),
      settings_(std::move(settings)),
      params_(definitions.params.size()) {
  for (const auto& declaration : definitions.ops) {
    const uint32_t op = declaration->schema.op.index();
    if (op >= claims_.size()) claims_.resize(op + 1);
    claims_[op].add(declaration->traits);
  }
}

const Schema* Environment::look_up_schema(Op op, int opset) const {
  if (!op) return nullptr;
  const Schema* found = find_schema(op, opset);
  if (found == nullptr && newest_schema(op) == nullptr && !declarations(op).empty())
    found = &declarations(op).front()->schema;
  if (op.index() >= schemas_.size()) schemas_.resize(op.index() + 1);
  schemas_[op.index()] = {opset, found};
  return found;
}

std::span<const OpDeclaration* const> Environment::declarations(Op op) const {
  const auto [entry, is_new] = declarations_.try_emplace(op.index());
  std::vector<const OpDeclaration*>& found = entry->second;
  if (!is_new) return found;
  for (const auto& declaration : definitions_.ops) {
    if (declaration->schema.op == op) found.push_back(declaration.get());
  }
  if (definitions_.on_demand) {
    for (const OpDeclaration* shipped : definitions_.on_demand(op)) found.push_back(shipped);
  }
  return found;
}

const Datum& Environment::param(uint32_t position) {
  std::optional<Datum>& value = params_[position];
  if (!value) {
    const ClosedExpr* source = &definitions_.params[position].value;
    for (const ParamSetting& setting : settings_) {
      if (setting.first == position) source = &setting.second;
    }
    value = uncomputable("the param depends on itself");  // A setting can close a circle that the files do not have.
    Frame frame(source->frame_size);
    value = Interpreter(*this, Graph::kMain).evaluate(source->expr, frame);
  }
  return *value;
}

}  // namespace rewrite

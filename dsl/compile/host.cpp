#include "dsl/compile/host.h"

#include <algorithm>

#include "dsl/compile/expressions.h"
#include "dsl/compile/lone.h"
#include "dsl/compile/variants.h"
#include "dsl/syntax/parse.h"
#include "engine/base/error.h"

namespace rewrite::dsl {

Host::Host(const Extensions& extensions) : extensions_(extensions) {
  for (const auto& [name, parameters, run] : extensions.builtins) {
    Builtin& builtin = builtins_.emplace_back(Builtin{name, {parameters.begin(), parameters.end()}, parameters.size()});
    connect(builtin, run, Context::Place::condition);
  }
}

const Builtin* Host::builtin(std::string_view name) const {
  const auto found = std::ranges::find(builtins_, name, &Builtin::name);
  return found != builtins_.end() ? &*found : nullptr;
}

std::optional<Variant> Host::native(Program& program, std::string_view name) {
  const auto added = std::ranges::find(extensions_.natives, name, &Extensions::AddedNative::name);
  if (added == extensions_.natives.end()) return std::nullopt;
  Module& module = patterns_.emplace_back();
  const Syntax* block = parse_lone(program, module, {fmt::format("<{}>", name), added->pattern}, parse_pattern);
  if (block == nullptr) return Variant();
  Variant variant{compile_query(program, module, *block)};

  constexpr Slot kRoot = 0;
  const Span span = (*block)[0].span;
  Builtin& replacer = replacers_.emplace_back(Builtin{.name = added->name, .sees_unknown = true});
  Expr call{.kind = Expr::Kind::builtin, .span = span, .builtin = &replacer};
  for (Slot slot = 0; slot < variant.match.slots.size(); ++slot) {
    if (slot != kRoot && variant.match.slots[slot].empty()) continue;
    replacer.parameters.push_back(slot == kRoot ? "root" : variant.match.slots[slot].text());
    call.operands.push_back({.kind = Expr::Kind::variable, .slot = slot, .span = span});
  }
  connect(replacer, added->run, Context::Place::replacement);
  variant.replacement.push_back({span, {{.slot = kRoot, .replaces = true}}, std::move(call)});
  return variant;
}

bool Host::has_native(std::string_view name) const {
  return std::ranges::count(extensions_.natives, name, &Extensions::AddedNative::name) > 0;
}

bool Host::is_scheduled(std::string_view name) const {
  return std::ranges::count(replacers_, name, &Builtin::name) > 0;
}

void Host::add_builtin_names(std::vector<std::string_view>& names) const {
  for (const Builtin& added : builtins_) names.push_back(added.name);
}

void Host::add_native_names(std::vector<std::string_view>& names) const {
  for (const Extensions::AddedNative& added : extensions_.natives) names.emplace_back(added.name);
}

void Host::remember(const Definitions& definitions) {
  Definitions& kept = globals_.rules.definitions;
  kept.params = definitions.params;
  for (const auto& declaration : definitions.ops) kept.ops.push_back(std::make_unique<OpDeclaration>(*declaration));
}

void Host::connect(Builtin& builtin, const Extensions::Callback& callback, Context::Place place) {
  builtin.run = [this, &builtin, &callback, place](Interpreter& interpreter, std::span<const Datum> arguments) {
    const auto evaluate = [&](std::string_view text, std::span<const NamedDatum> more) {
      std::vector<std::string_view> variables = builtin.parameters;
      Frame frame(arguments.begin(), arguments.end());
      for (const auto& [name, datum] : more) {
        variables.push_back(name);
        frame.push_back(datum);
      }
      const ClosedExpr& code = compiled(builtin, text, variables, place);
      frame.resize(code.frame_size);
      interpreter.spend();
      return interpreter.evaluate(code.expr, frame);
    };
    return callback({interpreter, evaluate});
  };
}

const ClosedExpr& Host::compiled(const Builtin& caller, std::string_view text,
                                 std::span<const std::string_view> variables, Context::Place place) {
  std::pair key(&caller, std::vector<std::string>(variables.begin(), variables.end()));
  key.second.emplace_back(text);
  if (const auto known = expressions_.find(key); known != expressions_.end()) return known->second;

  ClosedExpr code;
  const auto compile = [&](Program& program, const Module& module, const Syntax& term) {
    adopt_globals(program);
    std::vector<Symbol> frame;
    Scope scope(frame, Scope::Names::hidden);
    for (const std::string_view name : variables) scope.declare({.kind = Kind::name, .text = name}, Origin::parameter);
    code.expr = compile_expression({program, module, scope, place}, term);
    code.frame_size = frame.size();
  };
  globals_.diagnostics.clear();
  if (!compile_lone(globals_, this, {fmt::format("<{}>", caller.name), std::string(text)}, parse_expression, compile)) {
    std::string message = render(globals_.diagnostics.at(0));
    message.pop_back();
    throw Error(message);
  }
  return expressions_.emplace(std::move(key), std::move(code)).first->second;
}

}  // namespace rewrite::dsl

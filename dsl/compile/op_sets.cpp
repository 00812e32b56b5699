#include "dsl/compile/op_sets.h"

#include <algorithm>

#include "dsl/compile/expressions.h"

namespace rewrite::dsl {
namespace {

std::string traits_help() {
  const std::vector<std::string_view> names = trait_names();
  return fmt::format("the traits are {}", join(std::vector<std::string>(names.begin(), names.end())));
}

/// No op stands twice in `more`.
void add_new_ops(std::span<const Op> more, std::vector<Op>& ops) {
  const auto old = std::ssize(ops);
  for (const Op op : more) {
    if (op && std::count(ops.begin(), ops.begin() + old, op) == 0) ops.push_back(op);
  }
}

void add_ops_named(const Context& context, const Syntax& name, std::vector<Op>& ops) {
  if (const std::optional<Trait> trait = trait_as_callee(context, name)) {
    return add_new_ops(*ops_having(context.program, *trait), ops);
  }
  const bool looks_like_op = name.is(Kind::qualified) || (name.text[0] >= 'A' && name.text[0] <= 'Z');
  const Callee callee = looks_like_op ? resolve_callee(context, name) : find_callee(context, name);
  if (callee.kind == Callee::Kind::op) return add_new_ops(callee.ops, ops);
  if (callee.kind == Callee::Kind::definition) {
    context.reporter()
        .error(name.span, "{} is no op and no trait", quote(name.text))
        .help("for a named pattern, write the rows in brackets: `for F in [a, b]`");
  } else if (!looks_like_op) {
    context.reporter()
        .error(name.span, "unknown trait {}", quote(name.text))
        .suggest(name.text, trait_names())
        .help(fmt::format("`in` takes a list in brackets, `any`, or a trait; {}", traits_help()));
  }
}

struct CalleeUses {
  size_t calls = 0;
  size_t repetitions = 0;
};

void count_callee_uses(const Syntax& term, std::string_view name, CalleeUses& uses) {
  const bool applies = term.is(Kind::call) || term.is(Kind::chain) || term.is(Kind::repetition);
  if (applies && term[0].is(Kind::name) && term[0].text == name) {
    ++(term.is(Kind::repetition) ? uses.repetitions : uses.calls);
  }
  for (const Syntax& child : term.children()) count_callee_uses(child, name, uses);
}

}  // namespace

std::optional<Trait> trait_as_value(const Context& context, const Syntax& name) {
  const bool may_be_bound_later = context.awaits_names && !context.prefers_traits;
  return name.quoted || may_be_bound_later ? std::nullopt : trait_named(name.text);
}

std::optional<Trait> trait_as_callee(const Context& context, const Syntax& name) {
  const std::optional<Trait> trait = name.is(Kind::name) ? trait_named(name.text) : std::nullopt;
  const bool hidden = trait && (find_callee(context, name).kind != Callee::Kind::unknown ||
                                find_binding(context, name.text) != nullptr);
  return hidden ? std::nullopt : trait;
}

OpSet ops_having(const Program& program, Trait trait) {
  std::vector<Op> ops = ops_with(trait);
  for (const auto& declaration : program.rules.definitions.ops) {
    if (declaration->traits.contains(trait)) add_new_ops({&declaration->schema.op, 1}, ops);
  }
  return std::make_shared<const OpMembers>(std::move(ops));
}

Binding bind_op_variable(const Context& context, const Syntax& name, const Syntax& ops) {
  Binding binding{.name = name.text, .op_variable = OpVariable{name.span}};
  if (ops.is_bare("any")) return binding;
  std::vector<Op> members;
  for (const Syntax& item : ops.is(Kind::alternatives) ? ops.children() : std::span(&ops, 1)) {
    add_ops_named(context, item, members);
  }
  binding.op_variable->among = std::make_shared<const OpMembers>(std::move(members));
  return binding;
}

void add_named_ops(Program& program, const Module& module, const Syntax& name, std::vector<Op>& ops) {
  std::vector<Symbol> slots;
  Scope scope(slots);
  add_ops_named({.program = program, .module = module, .scope = scope}, name, ops);
}

const Binding* find_op_variable(const Context& context, const Syntax& callee) {
  const Binding* binding = callee.is(Kind::name) ? find_binding(context, callee.text) : nullptr;
  return binding != nullptr && binding->op_variable ? binding : nullptr;
}

void place_op_variables(Reporter& reporter, Scope& scope, const Syntax& pattern, Row& row) {
  for (Binding& binding : row) {
    if (!binding.op_variable) continue;
    OpVariable& variable = *binding.op_variable;
    CalleeUses uses;
    count_callee_uses(pattern, binding.name, uses);
    if (uses.calls + uses.repetitions == 0) {
      reporter.error(variable.span, "the pattern never binds {}", quote(binding.name))
          .help(fmt::format("use it as an op, as in `{}(x, **options)`", binding.name));
    } else if (uses.repetitions > 0 && uses.calls + uses.repetitions > 1) {
      reporter.error(variable.span, "{} is repeated, so it can stand only once in the pattern", quote(binding.name))
          .help("give the other place a `for` of its own");
    }
    variable.slot = scope.add_slot();
    variable.repeated = uses.repetitions > 0;
    binding.value = {.kind = Expr::Kind::variable, .slot = variable.slot, .span = variable.span};
    if (variable.repeated) continue;
    binding.value = operation(Expr::Kind::builtin, variable.span, {binding.value});
    binding.value.builtin = find_builtin("op_type");
  }
}

std::optional<Expr> compile_rebuild(const Context& context, const Syntax& call) {
  if (trait_as_callee(context, call[0])) {
    context.reporter()
        .error(call[0].span, "{} is a trait of many ops, so only a pattern can call it", quote(call[0].text))
        .help(fmt::format("test with `is_op(x, {0})`; to build the op that matched, add `for F in {0}`", call[0].text));
    return Expr();
  }
  const Binding* binding = find_op_variable(context, call[0]);
  if (binding == nullptr) return std::nullopt;
  Expr expr = compile_op_call(context, {}, call);
  expr.kind = Expr::Kind::rebuild;
  expr.slot = binding->op_variable->slot;
  const auto is_plain = [](const Syntax& argument) {
    return !argument.is(Kind::keyword) && !argument.is(Kind::splat) && !argument.is(Kind::spread);
  };
  if (binding->op_variable->repeated && (call.size != 2 || !is_plain(call[1]))) {
    context.reporter()
        .error(call.span, "{} is repeated, so it takes one value", quote(binding->name))
        .help("each step keeps its other inputs and its options");
  }
  return expr;
}

TraitSet claimed_traits(Reporter& reporter, const Syntax& declaration) {
  TraitSet traits;
  for (const Syntax& name : declaration.size > 3 ? declaration[3].children() : std::span<const Syntax>()) {
    if (const std::optional<Trait> trait = trait_named(name.text)) {
      traits.add(*trait);
    } else {
      reporter.error(name.span, "unknown trait {}", quote(name.text))
          .suggest(name.text, trait_names())
          .help(traits_help());
    }
  }
  return traits;
}

}  // namespace rewrite::dsl

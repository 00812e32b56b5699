// The Matcher's patterns for nodes: inputs, options, and all that a pattern leaves unmentioned.
#include <fmt/core.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/expr/build.h"
#include "engine/expr/meaning.h"
#include "engine/graph/queries.h"
#include "engine/match/matcher.h"
#include "engine/ops/spelling.h"

namespace rewrite {
namespace {

using Kind = Pattern::Kind;

bool is_positional(const Pattern& child) { return child.keyword.empty() && child.kind != Kind::rest; }

/// `*_, p, *_`, which has no use for another order.
bool takes_any_input(std::span<const Pattern> inputs) {
  const auto skips = [](const Pattern& input) {
    return input.kind == Kind::run && input.children[0].kind == Kind::any;
  };
  return inputs.size() == 3 && skips(inputs[0]) && inputs[1].kind != Kind::run && skips(inputs[2]);
}

bool allows(const Pattern& pattern, Op op, Framework framework) {
  if (pattern.kind == Kind::op) return op == pattern.ops[static_cast<size_t>(framework)];
  return pattern.among == nullptr || pattern.among->contains(op);
}

/// `**_` or `**options`.
bool takes_rest(const Pattern& op) { return !op.children.empty() && op.children.back().kind == Kind::rest; }
bool keeps_rest(const Pattern& op) { return takes_rest(op) && op.children.back().children[0].kind == Kind::variable; }

bool mentions(const Pattern& pattern, Symbol name) {
  return std::ranges::count(pattern.children, name, &Pattern::keyword) > 0;
}

/// Most nodes have none. A pointer that owns nothing costs little to copy.
Options no_options() {
  static const std::vector<std::pair<Symbol, Datum>> kNoEntries;
  return {{std::shared_ptr<void>(), &kNoEntries}};
}

Options make_options(std::vector<std::pair<Symbol, Datum>> entries) {
  return entries.empty() ? no_options() : Options{std::make_shared<const decltype(entries)>(std::move(entries))};
}

const AttributeSchema* attribute_schema(const Schema* schema, Symbol name) {
  return schema != nullptr ? schema->newest().attribute(name.text()) : nullptr;
}

Datum option_datum(const Schema* schema, Symbol name, const AttributeValue& value) {
  const AttributeSchema* known = attribute_schema(schema, name);
  const std::optional<AttributeValue> coerced = known != nullptr ? coerce(value, known->kind) : std::nullopt;
  return from_attribute(coerced ? *coerced : value);
}

}  // namespace

bool Matcher::match_op(const Pattern& pattern, const Subject& subject, Next next) {
  const auto* value = subject.datum.as<ValueId>();
  const NodeId id = subject.whole ? subject.whole : value != nullptr ? graph_[*value].producer : NodeId{};
  if (!id) return miss(pattern, subject, "this is {}");
  const Node& node = graph_[id];
  if (!node.is_op() || !allows(pattern, node.op, graph_[in_.site].framework)) return miss(pattern, id, "this is {}");
  if (!subject.whole && graph_[*value].index != 0) return miss(pattern, id, "this is not the first result of {}");
  if (!everywhere_ && node.scope != in_.site) return miss(pattern, id, "{} lies outside this body");
  if (!everywhere_ && node.pinned) return miss(pattern, id, "{} is pinned");
  if (pattern.binds_op && bound_[pattern.slot] == 0) return bind_op(pattern, id, next);
  return (!pattern.binds_op || has_bound_op(pattern, id)) && match_node(pattern, id, next);
}

bool Matcher::bind_op(const Pattern& pattern, NodeId id, Next next) {
  const ValueIds& results = graph_[id].outputs;
  const auto* result = std::ranges::find_if(results, [](ValueId value) { return static_cast<bool>(value); });
  return result != results.end() && bind(pattern.slot, {*result}, [&] { return match_node(pattern, id, next); });
}

bool Matcher::has_bound_op(const Pattern& pattern, NodeId id) {
  const Op bound = graph_.producer(*frame[pattern.slot].as<ValueId>()).op;
  return bound == graph_[id].op || miss(pattern.span, id, [&] {
           return fmt::format("this is {} here, and {} elsewhere", describe(graph_, id), printable(bound.short_name()));
         });
}

bool Matcher::match_node(const Pattern& pattern, NodeId id, Next next) {
  if (!matched.empty()) in_.reads.push_back({id, Read::Aspect::edges});
  matched.push_back(id);
  progress_ += 2;
  View view{id};
  if (open_views_ == view_inputs_.size()) view_inputs_.emplace_back();
  const bool done = read_view(pattern, view, view_inputs_[open_views_++]) && match_inputs(pattern, view, next);
  view_inputs_[--open_views_].clear();
  progress_ -= 2;
  matched.pop_back();
  return done;
}

bool Matcher::read_view(const Pattern& pattern, View& view, std::vector<Datum>& inputs) {
  const Node& node = graph_[view.id];
  const auto refuse = [&](std::string_view why) { return miss(pattern, view.id, why); };
  const Schema* schema = view.schema = in_.environment.schema(node);
  // ONNX Runtime writes LayerNormalization into opsets that do not have it yet.
  if (schema == nullptr && graph_[node.scope].opset <= newest_opset() && has_meaning(in_.environment, node.op))
    schema = view.schema = newest_schema(node.op);
  if (schema == nullptr && newest_schema(node.op) != nullptr) return refuse("what {} means in opset {} is not known");
  view.attributes = &node.attributes;
  const bool suspect = schema != nullptr && meaning_changed(*schema);
  if (schema == nullptr || (!schema->respelled && !suspect)) {
    for (const ValueId input : node.inputs) input ? inputs.emplace_back(input) : inputs.emplace_back();
  } else {
    std::optional<Call> call = to_newest(*schema, node);
    if (!call) return refuse("an option of {0} is not known");
    for (Argument& input : call->inputs) {
      if (suspect && input.value) input.fact = &in_.fact(input.value);
      inputs.push_back(input.value ? Datum(input.value) : input.tensor ? Datum(input.tensor) : None{});
    }
    if (suspect && !everywhere_ && !means_newest(*schema, *call))
      return refuse("in opset {1}, {0} may mean something else than it does today");
    view.respelled = std::move(call->attributes);
    view.attributes = &view.respelled;
  }
  while (!inputs.empty() && inputs.back().is<None>()) inputs.pop_back();
  view.inputs = inputs;
  return true;
}

bool Matcher::match_inputs(const Pattern& pattern, View& view, Next next) {
  const auto first_named = std::ranges::find_if_not(pattern.children, is_positional);
  const std::span<const Pattern> positional(pattern.children.begin(), first_named);
  const std::span<const Pattern> named(first_named, pattern.children.end());

  // A run takes all inputs up to the first that is mentioned by name.
  const bool has_run = std::ranges::count(positional, Kind::run, &Pattern::kind) > 0;
  size_t taken = has_run ? view.inputs.size() : std::min(positional.size(), view.inputs.size());
  bool names_input = false;
  for (const Pattern& option : named) {
    if (option.kind == Kind::rest) continue;
    const int position = view.schema != nullptr ? view.schema->newest().input_position(option.keyword.text()) : -1;
    if (position >= 0) taken = std::min(taken, static_cast<size_t>(position));
    names_input = names_input || position >= 0;
  }
  Subject rest{.user = view.id, .may_be_none = true};
  if (taken < view.inputs.size() || !view.attributes->empty()) {
    if (!collect_unmentioned(pattern, view, taken, rest.datum)) return false;
  } else if (keeps_rest(pattern)) {
    rest.datum = no_options();
  }

  const auto match_named = [&] { return match_options(named, view, rest, next); };
  const auto match_all = [&] {
    const bool ignores_options =
        named.empty() || (named.size() == 1 && named[0].kind == Kind::rest && !keeps_rest(pattern));
    return match_items(positional, view.inputs.first(taken), {.user = view.id, .position = 0},
                       ignores_options ? next : Next(match_named));
  };
  if (match_all()) return true;
  if (view.schema == nullptr || view.inputs.size() != 2 || names_input || takes_any_input(positional)) return false;
  if (!commutes(*view.schema, *view.attributes) && !in_.environment.claims(view.schema->op, Trait::commutative))
    return false;
  const ValueIds& inputs = graph_[view.id].inputs;
  if (inputs[0] == inputs[1]) return false;
  std::swap(view.inputs[0], view.inputs[1]);
  return match_all();
}

bool Matcher::collect_unmentioned(const Pattern& pattern, const View& view, size_t positional, Datum& rest) {
  const bool keeps = keeps_rest(pattern);
  std::vector<std::pair<Symbol, Datum>> entries;
  const auto refuse = [&](auto what) {
    return miss(pattern.span, view.id, [&] {
      return fmt::format("{} has {}, which the pattern does not mention", describe(graph_, view.id), what());
    });
  };

  for (size_t i = positional; i < view.inputs.size(); ++i) {
    if (view.inputs[i].is<None>()) continue;
    const Port* port =
        view.schema != nullptr && i < view.schema->newest().inputs.size() ? &view.schema->newest().inputs[i] : nullptr;
    if (port != nullptr && mentions(pattern, port->name)) continue;
    if (port == nullptr || !port->is_option || !takes_rest(pattern))
      return refuse([&] { return "the input " + show(view.inputs[i]); });
    if (keeps) entries.emplace_back(port->name, view.inputs[i]);
  }
  for (const Attribute& attribute : *view.attributes) {
    if (mentions(pattern, attribute.name) || is_implicit(view.schema, graph_[view.id].op, attribute.name)) continue;
    const auto datum = [&] { return option_datum(view.schema, attribute.name, attribute.value); };
    if (keeps) entries.emplace_back(attribute.name, datum());
    const auto means_default = [&] {
      const AttributeValue* fallback = default_of(*view.schema, attribute.name.text());
      return fallback != nullptr &&
             same_axes(from_attribute(*fallback), {.datum = datum(), .user = view.id, .option = attribute.name});
    };
    if (!takes_rest(pattern) &&
        (view.schema == nullptr || (!is_default(*view.schema, attribute) && !means_default()))) {
      return refuse([&] { return fmt::format("{}={}", printable(attribute.name.text()), show(datum())); });
    }
  }
  if (keeps) rest = make_options(std::move(entries));
  return true;
}

bool Matcher::match_options(std::span<const Pattern> patterns, const View& view, const Subject& rest, Next next) {
  if (patterns[0].kind == Kind::rest) return match(patterns[0].children[0], rest, next);
  return match_option(patterns, view, rest, next);
}

bool Matcher::match_option(std::span<const Pattern> patterns, const View& view, const Subject& rest, Next next) {
  const Pattern& pattern = patterns[0];
  Subject subject{.user = view.id, .may_be_none = true, .option = pattern.keyword};
  subject.position = view.schema != nullptr ? view.schema->newest().input_position(pattern.keyword.text()) : -1;
  if (subject.position >= 0) {
    if (subject.position < std::ssize(view.inputs)) subject.datum = view.inputs[subject.position];
  } else {
    const AttributeValue* value = find_attribute(*view.attributes, pattern.keyword);
    if (value == nullptr && view.schema != nullptr) value = default_of(*view.schema, pattern.keyword.text());
    if (value != nullptr) subject.datum = option_datum(view.schema, pattern.keyword, *value);
  }
  if (patterns.size() == 1) return match(pattern, subject, next);
  return match(pattern, subject, [&] { return match_options(patterns.subspan(1), view, rest, next); });
}

}  // namespace rewrite

#include "engine/verify/search/node_drawer.h"

#include <algorithm>

#include "engine/expr/convert.h"
#include "engine/tensor/transform.h"

namespace rewrite::search {
namespace {

using Kind = Pattern::Kind;

constexpr size_t kConstantData = 8;  ///< The percentage of the values that a pattern starts from.

bool has_axes(const Sketch& sketch) {
  const int position = sketch.schema != nullptr ? sketch.schema->input_position("axes") : -1;
  if (position < 0) return sketch.schema != nullptr && sketch.schema->input_position("reduction_indices") >= 0;
  return position < std::ssize(sketch.operands) && !sketch.operands[position].is(Kind::none);
}

}  // namespace

const Datum* Drawn::known(const Demand& demand) const {
  const auto slot = std::ranges::find_if(demand.slots, [&](Slot one) { return bound[one]; });
  return slot != demand.slots.end() ? &frame[*slot] : nullptr;
}

Datum Drawn::bind(const Demand& demand, Datum datum) {
  for (const Slot slot : demand.slots) bind(slot, datum);
  return datum;
}

void Drawn::bind(Slot slot, const Datum& datum) {
  frame[slot] = datum;
  bound[slot] = true;
}

NodeId NodeDrawer::draw_node(Sketch sketch, size_t results, bool off_profile) {
  std::vector<Datum>& operands = sketch.made;
  const Ports ports = input_ports(sketch.schema, operands.size(), {});
  for (size_t i = 0; i < operands.size(); ++i) {
    if (const Datum* datum = drawn_.known(sketch.operands[i]); datum != nullptr && datum->is<ValueId>())
      operands[i] = *datum;
  }
  const auto draw = [&](size_t i, Guesses* guesses) {
    if (operands[i].is<ValueId>()) return drawn_.bind(sketch.operands[i], operands[i]), true;
    const DType dtype = operand_dtype(sketch, ports, i, off_profile);
    if (dtype == DType::unknown && !sketch.operands[i].is(Kind::none)) return false;
    const auto guess = [&](bool constant) {
      const bool broadcasts = sketch.schema != nullptr && sketch.schema->broadcasts;
      if (constant && broadcasts && chance_.percent(profile_.scalars)) return source_.tensor(dtype, {}, true);
      if (guesses == nullptr) return first_operand(sketch, dtype, constant, off_profile);
      const Tensor guessed = guesses->operand(ports[i], dtype, constant);
      const Datum again = ports[i] != nullptr && ports[i]->is_option ? echoed(ports[i]->name, guessed) : guessed;
      return again.is<Tensor>() && again.as<Tensor>()->dtype() == dtype ? *again.as<Tensor>() : guessed;
    };
    const bool is_data = i == 0 && std::ranges::none_of(operands, &Datum::is<ValueId>);
    operands[i] = leaf(sketch.operands[i], ports[i], is_data ? kConstantData : profile_.constants, guess);
    return !operands[i].is<Unknown>();
  };
  if (!operands.empty() && !draw(0, nullptr)) return {};
  Guesses guesses(source_, sketch.schema, operands.empty() ? profile_.sizes : sizes_of(operands[0]), has_axes(sketch));
  for (size_t i = 1; i < operands.size(); ++i) {
    if (!draw(i, &guesses)) return {};
    if (operands[i].is<ValueId>()) guesses.note_operand(sizes_of(operands[i]));
  }
  for (const auto& [slot, run] : sketch.runs) {
    drawn_.bind(slot, make_list({operands.data() + run.first, operands.data() + run.first + run.second}));
  }
  const std::vector<std::pair<Symbol, Datum>> options = draw_options(sketch, guesses);
  const NodeId node = build_op(interpreter_, sketch.op, operands, options, results);
  return node || results != Wanted::kAll ? node : build_op(interpreter_, sketch.op, operands, options, 2);
}

std::vector<std::pair<Symbol, Datum>> NodeDrawer::draw_options(const Sketch& sketch, Guesses& guesses) {
  std::vector<std::pair<Symbol, Datum>> options;
  for (const auto& [name, demand] : sketch.attributes) {
    const AttributeSchema untyped{name};
    const AttributeSchema* schema = sketch.schema != nullptr ? sketch.schema->attribute(name.text()) : nullptr;
    const bool is_free = demand.core == nullptr && drawn_.known(demand) == nullptr && !demand.slots.empty();
    const bool left_out = is_free && schema != nullptr && !schema->required && chance_.percent(25);
    options.emplace_back(
        name, left_out ? drawn_.bind(demand, from_attribute(schema->fallback))
                       : fitted(demand, echoed(name, guesses.attribute(schema != nullptr ? *schema : untyped))));
  }
  if (!sketch.rest) return options;
  if (const Datum* earlier = drawn_.known(*sketch.rest); earlier != nullptr && earlier->is<Options>()) {
    std::ranges::copy(*earlier->as<Options>()->entries, std::back_inserter(options));
    return options;
  }
  auto entries = std::make_shared<std::vector<std::pair<Symbol, Datum>>>();
  for (const Symbol name : sketch.unmentioned) {
    const int position = sketch.schema->input_position(name.text());
    const auto option = std::ranges::find(options, name, &std::pair<Symbol, Datum>::first);
    entries->emplace_back(name, position >= 0 ? sketch.made[position] : option->second);
  }
  drawn_.bind(*sketch.rest, Options{std::move(entries)});
  return options;
}

/// The guess, or now and then the last one for an option of that name: guards often ask that two be alike.
Datum NodeDrawer::echoed(Symbol name, const Datum& guess) {
  const auto [last, added] = guessed_.try_emplace(name.text(), guess);
  if (!added && (chance_.percent(55) || last->second.index() != guess.index())) last->second = guess;
  return last->second;
}

Sizes NodeDrawer::sizes_of(const Datum& operand) {
  return operand.is<ValueId>() ? likely_sizes(inference_.of(*operand.as<ValueId>()).type) : profile_.sizes;
}

DType NodeDrawer::operand_dtype(const Sketch& sketch, std::span<const Port* const> ports, size_t position,
                                bool off_profile) {
  const Port* port = ports[position];
  DType usual = profile_.dtype;
  for (size_t i = 0; i < ports.size(); ++i) {
    if (!sketch.made[i].is<ValueId>()) continue;
    const DType dtype = inference_.of(*sketch.made[i].as<ValueId>()).type.dtype;
    if (!is_numeric(dtype)) continue;
    const bool tied = port != nullptr && ports[i] != nullptr && !port->type_variable.empty() &&
                      port->type_variable == ports[i]->type_variable;
    if (tied) return dtype;
    if (i == 0) usual = dtype;
  }
  const DTypeSet allowed =
      common_types(sketch.operands[position].types, port != nullptr ? port->types : DTypeSet::all());
  if (position > 0 && !allowed.contains(DType::f32) && allowed.contains(DType::i64)) usual = DType::i64;
  return allowed.contains(usual) && !chance_.percent(off_profile ? 25 : 4) ? usual : source_.dtype(allowed);
}

Tensor NodeDrawer::first_operand(const Sketch& sketch, DType dtype, bool constant, bool off_profile) {
  const auto other = std::ranges::find_if(sketch.made, &Datum::is<ValueId>);
  Sizes sizes = other != sketch.made.end() ? sizes_of(*other) : profile_.sizes;
  if (sketch.schema != nullptr && sketch.schema->broadcasts && (other != sketch.made.end() || chance_.percent(15))) {
    sizes = source_.broadcastable(sizes);
  } else if (off_profile) {
    sizes = source_.sizes(source_.rank());
  }
  const bool is_shape = sketch.schema != nullptr && !sketch.schema->inputs.empty() && dtype == DType::i64 &&
                        sketch.schema->inputs[0].types.members().size() == 1;
  return is_shape ? Tensor::from_integers(dtype, {std::ssize(sizes)}, sizes) : source_.tensor(dtype, sizes, constant);
}

/// A new constant or input; `none` if the demand is for that, and Unknown if it cannot be met.
Datum NodeDrawer::leaf(const Demand& demand, const Port* port, size_t constants, FunctionRef<Tensor(bool)> guess) {
  const Datum* earlier = drawn_.known(demand);
  if (earlier != nullptr && (earlier->is<ValueId>() || earlier->is<None>())) return drawn_.bind(demand, *earlier);
  if (demand.is(Kind::none)) return drawn_.bind(demand, None{});
  const bool literal = demand.core != nullptr || earlier != nullptr;
  const bool structural =
      port != nullptr && (port->is_option || (!port->types.contains(DType::f32) && port->types.contains(DType::i64)));
  const bool constant = demand.constant || literal || chance_.percent(structural ? 92 : constants);
  Tensor tensor = guess(constant);
  const DType dtype = tensor.dtype();
  if (demand.shape != nullptr) {
    const std::optional<Sizes> sizes = as_integers(fitted({demand.shape}, from_attribute(tensor.sizes())));
    if (!sizes || std::ranges::any_of(*sizes, [](int64_t size) { return size < 0 || size > 64; })) return missing("");
    if (*sizes != tensor.sizes()) tensor = source_.tensor(dtype, *sizes, constant);
  }
  if (literal) {
    const Datum wanted = to_tensor(fitted(demand, tensor), dtype);
    if (!wanted.is<Tensor>()) return missing("");
    const bool spreads = wanted.as<Tensor>()->rank() == 0 && chance_.percent(15);
    tensor = spreads ? broadcast_to(*wanted.as<Tensor>(), tensor.sizes()) : *wanted.as<Tensor>();
  }
  const ValueId value = interpreter_.graph.add_constant(Graph::kMain, tensor);
  if (!constant) drawn_.inputs.push_back({value, {tensor}});
  return drawn_.bind(demand, value);
}

/// The content that a demand fixes, with the guess wherever it leaves a choice.
Datum NodeDrawer::fitted(const Demand& demand, const Datum& guess) {
  if (const Datum* earlier = drawn_.known(demand)) return drawn_.bind(demand, interpreter_.content(*earlier));
  if (demand.is(Kind::none)) return drawn_.bind(demand, None{});
  if (demand.is(Kind::list)) return drawn_.bind(demand, fitted_list(*demand.core, guess));
  if (!demand.is(Kind::equal) && !demand.is(Kind::near)) return drawn_.bind(demand, guess);
  const Datum wanted = interpreter_.content(interpreter_.evaluate(demand.core->exprs[0], drawn_.frame));
  return drawn_.bind(demand, wanted.is<Unknown>() ? guess : wanted);
}

Datum NodeDrawer::fitted_list(const Pattern& pattern, const Datum& guess) {
  const std::optional<List> list = as_list(guess);
  const std::vector<Datum> guessed = list ? *list->items : std::vector<Datum>();
  const int64_t singles =
      std::ssize(pattern.children) - std::ranges::count(pattern.children, Kind::run, &Pattern::kind);
  int64_t spare = std::ssize(guessed) - singles;
  std::vector<Datum> items;
  const auto guess_at = [&](size_t at) { return at < guessed.size() ? guessed[at] : Datum(source_.size()); };
  for (const Pattern& child : pattern.children) {
    if (child.kind != Kind::run) {
      items.push_back(fitted(demand_of(child), guess_at(items.size())));
      continue;
    }
    std::vector<Datum> run;
    for (; spare > 0; --spare) run.push_back(guess_at(items.size() + run.size()));
    const std::optional<List> taken = as_list(fitted(demand_of(child), make_list(std::move(run))));
    if (taken) std::ranges::copy(*taken->items, std::back_inserter(items));
  }
  return make_list(std::move(items));
}

}  // namespace rewrite::search

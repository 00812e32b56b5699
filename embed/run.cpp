// `rewrite` and `find`: the public options as the engine's, and its results as the public ones.
#include "api/library.h"
#include "api/rewrite_model.h"
#include "embed/internals.h"
#include "engine/base/text.h"
#include "engine/expr/convert.h"
#include "engine/expr/display.h"
#include "engine/graph/queries.h"
#include "engine/match/find.h"

namespace graph_rewrite {

struct Result::State {
  std::shared_ptr<const Internals::RulesState> rules;  ///< The session points into it.
  std::unique_ptr<engine::Session> session;
};

namespace {

std::vector<engine::Assignment> assignments(const std::map<std::string, std::string>& values) {
  std::vector<engine::Assignment> list;
  list.reserve(values.size());
  for (const auto& [name, value] : values) list.push_back({name, value});
  return list;
}

engine::SessionOptions session_options(const Internals::RulesState& rules, const Options& options) {
  engine::SessionOptions session{.library = shipped_rules(),
                                 .rules = rules.sources,
                                 .params = assignments(options.params),
                                 .input_shapes = assignments(options.input_shapes),
                                 .outputs = options.outputs,
                                 .extensions = &rules.extensions};
  for (const auto& [name, number] : options.limits) session.limits.set(name, number);
  return session;
}

engine::Model read(Model model, const Options& options, const engine::Limits& limits) {
  engine::ReadOptions reading{.params = checked_path(options.weights), .limits = limits};
  if (!options.format.empty()) reading.format = engine::parse_format(options.format);
  auto [path, bytes] = Internals::parts_of(std::move(model));
  return bytes ? engine::parse_model(std::move(*bytes), reading) : engine::read_model(path, reading);
}

/// The same, in terms that outlive the graph.
engine::Datum detached(const engine::Graph& graph, const engine::Datum& datum) {
  if (const auto* value = datum.as<engine::ValueId>()) return engine::Symbol(graph[*value].name);
  if (const auto* options = datum.as<engine::Options>()) {
    auto entries = *options->entries;
    for (auto& entry : entries) entry.second = detached(graph, entry.second);
    return engine::Options{std::make_shared<const decltype(entries)>(std::move(entries))};
  }
  if (const std::optional<engine::List> list = engine::as_list(datum)) {
    std::vector<engine::Datum> items;
    items.reserve(list->items->size());
    for (const engine::Datum& item : *list->items) items.push_back(detached(graph, item));
    return engine::make_list(std::move(items));
  }
  engine::Datum plain = engine::unwrapped(datum);
  if (plain.is<engine::None>() || engine::as_real(plain)) return plain;
  return engine::Symbol(engine::display(plain));
}

Match match_of(const engine::Graph& graph, const engine::Found& found) {
  Match match{std::string(engine::display_name(graph, found.root)), graph[found.root].op.short_name()};
  match.nodes.reserve(found.nodes.size());
  for (const engine::NodeId node : found.nodes) match.nodes.emplace_back(engine::display_name(graph, node));
  for (const auto& [name, datum] : found.bindings) {
    match.bindings.emplace(name.text(), Internals::value_of(detached(graph, datum)));
  }
  return match;
}

const engine::Model& model_in(const std::shared_ptr<const Internals::ResultState>& state) {
  if (state == nullptr) throw Error("this Result holds no model");
  return state->session->model;
}

}  // namespace

Model Model::from_path(const std::string& path) {
  Model model;
  model.path_ = checked_path(path);
  return model;
}

Model Model::from_bytes(std::string bytes) {
  Model model;
  model.bytes_ = std::move(bytes);
  return model;
}

void Result::save(const std::string& path) const {
  guarded([&] { engine::write_model(model_in(state_), checked_path(path)); });
}

std::string Result::serialize() const {
  const engine::Model& model = model_in(state_);
  return guarded([&] { return model.writer->serialize(model.graph); });
}

Result rewrite(Model model, const Rules& rules, const Options& options) {
  return guarded([&] {
    if (!options.to.empty() && options.to != "onnx") {
      engine::fail("`to` takes only `onnx`, not {}", engine::quote(options.to));
    }
    if (!options.feed.empty() && !options.verify)
      engine::fail("`feed` gives inputs to `verify`, which is not asked for");
    const auto state = Internals::state_of(rules);
    engine::RewriteOptions asked{.session = session_options(*state, options),
                                 .enable = options.enable,
                                 .disable = options.disable,
                                 .opset = options.opset,
                                 .to_onnx = !options.to.empty(),
                                 .verify = options.verify};
    if (!options.feed.empty()) asked.feed = engine::read_npz(checked_path(options.feed), asked.session.limits);
    engine::Rewritten done = engine::rewrite_model(read(std::move(model), options, asked.session.limits), asked);

    Result result;
    for (const engine::RuleCount& rule : done.fired) result.counts.emplace_back(rule.name, rule.count);
    result.warnings = std::move(done.warnings);
    result.nodes_before = done.nodes_before;
    result.nodes_after = done.nodes_after;
    Internals::hold(
        result, std::make_shared<const Internals::ResultState>(Internals::ResultState{state, std::move(done.session)}));
    return result;
  });
}

std::vector<Match> find(std::string_view pattern, Model model, const Rules& rules, const Options& options) {
  return guarded([&] {
    if (options.opset || !options.to.empty() || options.verify || !options.feed.empty()) {
      engine::fail("`find` searches the model as it is, so it takes no `opset`, `to`, `verify` or `feed`");
    }
    const auto state = Internals::state_of(rules);
    const engine::SessionOptions asked = session_options(*state, options);
    engine::Session session(read(std::move(model), options, asked.limits), asked);
    const std::optional<engine::Match> match =
        engine::compile_pattern(session.loaded, "<pattern>", std::string(pattern));
    engine::throw_errors(session.loaded.diagnostics);
    std::vector<Match> matches;
    for (const engine::Found& found : engine::find_matches(session.inference.environment(), match.value())) {
      matches.push_back(match_of(session.model.graph, found));
    }
    return matches;
  });
}

}  // namespace graph_rewrite

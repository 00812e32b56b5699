// Rules, and their tests. A Rules never changes what it shares: a run keeps the state that it started with.
#include <algorithm>
#include <mutex>

#include "api/library.h"
#include "api/testing/suite.h"
#include "api/testing/test_file.h"
#include "embed/internals.h"
#include "engine/base/text.h"

namespace graph_rewrite {
namespace {

void check_name(std::string_view role, const std::string& name) {
  const auto is_start = [](char c) { return (c >= 'a' && c <= 'z') || c == '_'; };
  const auto is_inner = [&](char c) { return is_start(c) || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9'); };
  if (name.empty() || name == "_" || !is_start(name[0]) || !std::ranges::all_of(name, is_inner)) {
    throw Error(fmt::format("{} cannot name a {}: it takes letters, digits and `_`, and no capital or digit first",
                            engine::quote(name), role));
  }
}

template <typename Added>
engine::Extensions::Callback checked_callback(std::string_view role, const std::string& name, Callback callback,
                                              const std::vector<Added>& others) {
  check_name(role, name);
  if (std::ranges::count(others, name, &Added::name) > 0) {
    throw Error(fmt::format("there is already a {} {}", role, engine::quote(name)));
  }
  if (!callback) throw Error(fmt::format("the {} {} has no function", role, engine::quote(name)));
  return [shared = std::make_shared<const Callback>(std::move(callback))](const engine::ExtensionCall& call) {
    return Internals::call(*shared, call);
  };
}

struct LoadedTests {
  LoadedTests(std::shared_ptr<const Internals::RulesState> state, const engine::RuleSource& source)
      : rules(std::move(state)), file(source, shipped_rules(), &rules->extensions) {}

  std::string run(size_t position) {
    const std::lock_guard lock(mutex);
    engine::TestResult result = guarded([&] { return engine::run_test(file, position); });
    if (result.failure.empty()) return std::move(result.remark);
    throw Rejected(result.failure.substr(0, result.failure.find_last_not_of('\n') + 1));
  }

  std::shared_ptr<const Internals::RulesState> rules;
  engine::TestFile file;
  std::mutex mutex;  ///< A test may load more into `file`.
};

}  // namespace

std::shared_ptr<const Internals::RulesState> Internals::state_of(const Rules& rules) {
  return rules.state_ != nullptr ? rules.state_ : std::make_shared<const RulesState>();
}

Rules::State& Rules::own_state() {
  const auto copy = std::make_shared<State>(*Internals::state_of(*this));
  state_ = copy;
  return *copy;
}

Rules::Rules(std::initializer_list<std::string> files) {
  for (const std::string& file : files) add_file(file);
}

Rules& Rules::add_file(const std::string& path) {
  own_state().sources.push_back({checked_path(path)});
  return *this;
}

Rules& Rules::add_text(std::string text, const std::string& name) {
  own_state().sources.push_back({checked_path(name), std::move(text)});
  return *this;
}

Rules& Rules::add_builtin(std::string name, std::vector<std::string> parameters, Callback function) {
  auto& builtins = own_state().extensions.builtins;
  auto run = checked_callback("builtin", name, std::move(function), builtins);
  for (const std::string& parameter : parameters) {
    check_name("parameter", parameter);
    if (std::ranges::count(parameters, parameter) > 1) {
      throw Error("there are two parameters called " + engine::quote(parameter));
    }
  }
  builtins.push_back({std::move(name), std::move(parameters), std::move(run)});
  return *this;
}

Rules& Rules::add_native(std::string name, std::string pattern, Callback replace) {
  auto& natives = own_state().extensions.natives;
  auto run = checked_callback("native", name, std::move(replace), natives);
  natives.push_back({std::move(name), std::move(pattern), std::move(run)});
  return *this;
}

std::vector<Test> tests(const Rules& rules) {
  return guarded([state = Internals::state_of(rules)] {
    std::vector<Test> found;
    for (const engine::RuleSource& source : state->sources) {
      const auto loaded = std::make_shared<LoadedTests>(state, source);
      engine::throw_errors(loaded->file.plain().diagnostics);
      const std::vector<engine::RuleTest>& all = loaded->file.plain().rules.tests;
      for (size_t position = 0; position < all.size(); ++position) {
        const engine::Span span = all[position].span;
        if (span.file != &loaded->file.text()) continue;
        found.push_back({span.file->path, span.line(), engine::printable(all[position].title),
                         [loaded, position] { return loaded->run(position); }});
      }
    }
    return found;
  });
}

}  // namespace graph_rewrite

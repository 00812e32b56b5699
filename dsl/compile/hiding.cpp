#include "dsl/compile/hiding.h"

#include "dsl/compile/host.h"
#include "engine/base/text.h"
#include "engine/driver/native_names.h"

namespace rewrite::dsl {
namespace {

using Kind = Syntax::Kind;

struct Clash {
  const Syntax* users;
  const Syntax* shipped;
};

/// The pairs of declarations that have one name, and are each of one of these kinds.
std::vector<Clash> clashes(const Modules& modules, std::initializer_list<Kind> kinds) {
  const auto counts = [&](const Declaration& declaration) {
    return !declaration.module->meanings_only && std::ranges::count(kinds, declaration.syntax->kind) > 0;
  };
  NameMap<const Syntax*> users;
  for (const Declaration& declaration : modules.declarations) {
    if (counts(declaration) && !declaration.module->shipped) users[(*declaration.syntax)[0].text] = declaration.syntax;
  }
  std::vector<Clash> found;
  for (const Declaration& declaration : modules.declarations) {
    if (!counts(declaration) || !declaration.module->shipped) continue;
    if (const auto* own = users.find((*declaration.syntax)[0].text)) found.push_back({*own, declaration.syntax});
  }
  return found;
}

void warn(Reporter& reporter, const Clash& clash, std::string_view kind, std::string help) {
  const Syntax& name = (*clash.users)[0];
  reporter.add({Severity::warning, name.span, fmt::format("a shipped {} is called {} too", kind, quote(name.text))})
      .help(std::move(help))
      .note((*clash.shipped)[0].span, "this is the shipped one");
}

}  // namespace

HiddenNames HiddenNames::of_rules(const Modules& modules, Reporter& reporter, const Host* host) {
  HiddenNames hidden;
  for (const Clash& clash : clashes(modules, {Kind::rule, Kind::native})) {
    const bool is_added = host != nullptr && host->has_native((*clash.users)[0].text);
    if (clash.users->is(Kind::native) && clash.shipped->is(Kind::native) && !is_added) continue;  // These are one rule.
    const std::string_view name = hidden.hide((*clash.shipped)[0].text);
    warn(reporter, clash, "rule", fmt::format("both run; `--disable {}` leaves out the shipped one", name));
  }
  return hidden;
}

HiddenNames HiddenNames::of_params(const Modules& modules, Reporter& reporter) {
  HiddenNames hidden;
  for (const Clash& clash : clashes(modules, {Kind::param})) {
    const std::string_view name = hidden.hide((*clash.shipped)[0].text);
    warn(reporter, clash, "param", fmt::format("the shipped rules keep their own, which `-D {}=...` sets", name));
  }
  return hidden;
}

std::string_view HiddenNames::global(const Module& module, std::string_view name) const {
  const Symbol* renamed = module.shipped ? new_names_.find(name) : nullptr;
  return renamed != nullptr ? renamed->text() : name;
}

std::string_view HiddenNames::hide(std::string_view name) {
  return (new_names_[name] = Symbol(fmt::format("{}{}", kShippedPrefix, name))).text();
}

}  // namespace rewrite::dsl

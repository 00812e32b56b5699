// A user's rule or param takes its name from a shipped one, so that a larger library breaks no rule file. The shipped
// one stays, as `shipped.NAME`, and shipped files go on meaning it.
#pragma once

#include "dsl/compile/modules.h"

namespace rewrite::dsl {

class Host;

/// The shipped rules, or params, whose names the user has taken.
class HiddenNames {
 public:
  /// Warns of each, since the user may have meant to replace it.
  static HiddenNames of_rules(const Modules& modules, Reporter& reporter, const Host* host);
  static HiddenNames of_params(const Modules& modules, Reporter& reporter);

  /// What the whole rule set calls the thing that this file calls `name`.
  std::string_view global(const Module& module, std::string_view name) const;

 private:
  std::string_view hide(std::string_view name);

  NameMap<Symbol> new_names_{0};
};

}  // namespace rewrite::dsl

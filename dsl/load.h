// From the text of rule files to a checked RuleSet. Every mistake is a diagnostic, never an exception, and all that
// can be found are reported at once. A result with errors must not be run.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/driver/rule_set.h"

namespace rewrite {

struct Extensions;

namespace dsl {
class Host;
}

struct RuleSource {
  /// A file, or else a name in the shipped library (`quant`, `quant.rules`). With `text` it is only what messages call
  /// the source, and imports and fixtures are looked for beside it.
  std::string path;
  std::optional<std::string> text;
};

struct LoadOptions {
  std::string library;  ///< The folder of the shipped rules; empty for none.
  /// Files of shipped op meanings, as paths or library names. They load last, so their `op` declarations are tried
  /// after the user's; nothing else in them is visible or kept.
  std::vector<std::string> meanings;
  bool tests = false;                      ///< Without it, tests are parsed but neither checked nor kept.
  const Extensions* extensions = nullptr;  ///< If there are any, they must outlive the result.
  /// An editor's buffers. An import of one of these paths gets its text, whatever is on the disk.
  std::vector<SourceFile> unsaved;
};

struct Loaded {
  RuleSet rules;
  /// Errors and warnings, by file and position. Their spans point into `rules.files`.
  std::vector<Diagnostic> diagnostics;
  std::shared_ptr<dsl::Host> host;  ///< What the rules call for an extension; null if there are none.

  bool has_errors() const;
};

/// A file loads once, however often it is named or imported. The first source is `rules.files[0]`, if it can be read.
Loaded load_rules(std::span<const RuleSource> sources, const LoadOptions& options = {});

/// Compiles `PATTERN [where COND]` as the left side of a short rule in a file with no dialect. It sees the params and
/// declared ops of `loaded`, which gains the text as a file called `name`, and any diagnostics. None after an error.
std::optional<Match> compile_pattern(Loaded& loaded, std::string name, std::string text);

/// The same for an expression of literals and builtins, such as the value of `-D name=value`.
std::optional<ClosedExpr> compile_expression(Loaded& loaded, std::string name, std::string text);

}  // namespace rewrite

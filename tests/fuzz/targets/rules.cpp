// Rule files: the parser, the compiler, their messages, and the formatter.
#include <array>

#include "dsl/format.h"
#include "dsl/load.h"
#include "tests/fuzz/target.h"

using namespace rewrite;

extern "C" int fuzz_rules(const uint8_t* data, size_t size) {
  const SourceFile file{"input.rules", fuzz::as_text(data, size)};
  const std::array sources{RuleSource{file.path, file.text}};
  const Loaded loaded = load_rules(sources, {.tests = true});
  for (const Diagnostic& diagnostic : loaded.diagnostics) render(diagnostic);

  const Formatted formatted = format_rules(file);
  if (!formatted.diagnostics.empty()) return 0;
  const SourceFile tidy{file.path, formatted.text};
  const Formatted again = format_rules(tidy);
  fuzz::require(again.diagnostics.empty(), "a formatted file parses", tidy.text);
  fuzz::require(again.text == tidy.text, "formatting twice changes nothing", tidy.text);
  return 0;
}

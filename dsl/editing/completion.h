// All that could be written at a position. It is left to the editor to narrow that by the letters typed so far.
#pragma once

#include "dsl/editing/descriptions.h"

namespace rewrite::dsl {

struct Suggestion {
  /// The likeliest first.
  enum class Kind : uint8_t { option, variable, param, definition, rule, keyword, builtin, op, type, choice, file };

  Kind kind;
  std::string text;
  Description description;
};

struct Completion {
  Span replaced;  ///< What a suggestion takes the place of. It is on one line, and ends at the position.
  std::vector<Suggestion> suggestions;  ///< No two have the same text.
};

Completion completion_at(Analysis& analysis, uint32_t offset);

}  // namespace rewrite::dsl

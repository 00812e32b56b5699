// What the word at a position refers to: the answer to both hovering and going to a definition.
#pragma once

#include "dsl/editing/descriptions.h"

namespace rewrite::dsl {

/// Both lists are empty if it refers to nothing.
struct Referent {
  Span word;
  std::vector<Description> descriptions;  ///< Several, for an op of several frameworks or meanings.
  std::vector<Span> definitions;
};

Referent referent_at(Analysis& analysis, uint32_t offset);

}  // namespace rewrite::dsl

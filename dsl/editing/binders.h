// Where a declaration gives a variable its name: as a parameter, on the left of a statement, or after `for`.
#pragma once

#include "dsl/syntax/tree.h"

namespace rewrite::dsl {

/// The innermost binder of the name that is written at `use`. Null if there is none: then it is a param, or a variable
/// that a pattern binds by mentioning it.
const Syntax* find_binder(const Syntax& declaration, Span use);

}  // namespace rewrite::dsl

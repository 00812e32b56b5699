// Runs a rule's `replace` block on a match.
#pragma once

#include <memory>

#include "engine/commit/rewrite.h"
#include "engine/driver/rule_set.h"
#include "engine/expr/interpreter.h"

namespace rewrite {

/// Builds into the open draft, and fills in the rewrite's replacements and marks. Returns why it cannot, or null.
std::shared_ptr<UnknownCause> build_replacement(Interpreter& interpreter, const Variant& variant, Frame& frame,
                                                Rewrite& rewrite, bool edits_interface = false);

/// A result of a matched node that is used outside the match, and that the variant does not replace; or no value.
/// Whatever is built, that node stays.
ValueId result_used_elsewhere(const Graph& graph, const Variant& variant, const Frame& frame, const Rewrite& rewrite);

}  // namespace rewrite

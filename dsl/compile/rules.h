// Rules and natives: their names, options and order.
#pragma once

#include "dsl/compile/context.h"

namespace rewrite::dsl {

void compile_rules(Program& program, const Modules& modules);

/// A rule's position in the rule set; none after an error.
std::optional<uint32_t> resolve_rule(Program& program, const Module& module, const Syntax& name);

}  // namespace rewrite::dsl

// Which frameworks a rule is for, as far as the ops in its pattern tell.
#pragma once

#include "engine/driver/rule_set.h"

namespace rewrite {

/// Whether the framework has the ops of some way to match it.
bool can_match(const Pattern& pattern, Framework framework);
bool can_match(const Variant& variant, Framework framework);
/// A native can match in any.
bool can_match(const Rule& rule, Framework framework);

}  // namespace rewrite

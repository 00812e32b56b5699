// A schema's ports as an `op` declaration would write them, for messages and editors.
#pragma once

#include <span>
#include <string>

#include "engine/ops/schema.h"

namespace rewrite {

/// `x`, `bias?` or `*values` for each.
std::vector<std::string> declared_ports(std::span<const Port> ports);

}  // namespace rewrite

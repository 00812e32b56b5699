// Regions as SVG, laid out by Graphviz. No name reaches it: it sees markers of the same length, which are replaced
// afterwards, so that nothing in a name can be read as DOT or as markup.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "api/changes/region.h"

namespace rewrite {

/// Throws an Error that says what to install, unless `dot` can be run.
void require_graphviz();

/// An `<svg>` element for each side.
std::vector<std::string> draw_sides(std::span<const RegionSide> sides);

}  // namespace rewrite

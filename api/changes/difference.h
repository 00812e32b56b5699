// What two models compute differently. Inner names and the order of nodes do not count.
// Constants are compared by content, and options in their newest spelling, without defaults.
#pragma once

#include <string>
#include <vector>

#include "api/changes/region.h"
#include "api/session.h"

namespace rewrite {

struct ModelDifference {
  std::vector<std::string> notes;  ///< Differences of the models as wholes. Printable.
  std::vector<ChangedRegion> regions;
  OpCounts unchanged;

  bool empty() const { return notes.empty() && regions.empty(); }
};

ModelDifference difference_between(Session& before, Session& after);

/// `2 changed regions: 3 nodes removed, 4 added, 5 unchanged`.
std::string difference_summary(const ModelDifference& difference);

}  // namespace rewrite

// Makes a portable pattern as quick to match as the op that it stands for in one framework.
#pragma once

#include <memory>

#include "engine/match/pattern.h"

namespace rewrite {

/// A copy with the same matches and slots, in which each named pattern that is only another name for one op of the
/// framework has become that op. Null if the match uses no named pattern. It is not for wording misses.
std::unique_ptr<Match> specialise(const Match& match, Framework framework);

}  // namespace rewrite

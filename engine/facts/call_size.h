// Functions that each call the next twice make a small file mean a vast graph, which inference would walk for ever.
#pragma once

#include "engine/facts/inference.h"

namespace rewrite {

/// Throws if one call of a function, with the calls inside it written out, has more nodes than `match_steps`.
void check_call_sizes(const Inference& inference);

}  // namespace rewrite

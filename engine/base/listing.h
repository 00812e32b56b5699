// Lists in messages, which stay short however many things there are to name.
#pragma once

#include <string>
#include <vector>

#include "engine/base/text.h"

namespace rewrite {

/// `a, b, c and 4 more`.
inline std::string join_first(const std::vector<std::string>& parts, size_t most) {
  if (parts.size() <= most) return join(parts);
  return join({parts.data(), most}) + " and " + std::to_string(parts.size() - most) + " more";
}

}  // namespace rewrite

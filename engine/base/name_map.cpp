#include "engine/base/name_map.h"

// Most names are a few bytes long, and a call into the shared library would cost as much as their hash.
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace rewrite {

uint32_t hash_name(std::string_view name) { return static_cast<uint32_t>(XXH3_64bits(name.data(), name.size())); }

}  // namespace rewrite

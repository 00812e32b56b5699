#include "embed/graph_rewrite.h"

namespace graph_rewrite {

std::string_view version() { return REWRITE_VERSION; }

}  // namespace graph_rewrite

// Keeps what expressions make within the limits. Lists share their items, so a short program can make one that no walk
// would finish; every list is therefore measured, through all its levels, before anything else sees it.
#pragma once

#include "engine/expr/interpreter.h"

namespace rewrite {

/// The items at every level, with a text as one item for each 16 bytes. Throws past `list_length`, or if lists are
/// nested so deeply that walking them would endanger the stack.
size_t checked_size(const Datum& datum, const Limits& limits);

void check_text_length(size_t length, const Limits& limits);

/// Checks a list or a text that was just made, and counts making it, or making a tensor, as work.
void account_for(Interpreter& interpreter, const Datum& made);

/// As `as_list`, but it throws rather than list more rows of a tensor than a list may hold.
std::optional<List> checked_list(const Datum& datum, const Limits& limits);

}  // namespace rewrite

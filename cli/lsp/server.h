// The Language Server Protocol's messages, and their order. What they say about rule files comes from dsl/editing/.
// Every request gets one response, and no message's content can stop the server.
#pragma once

#include <string>

namespace rewrite::cli {

/// Serves until `exit`, or the end of the input. Returns the exit code: 0 after `shutdown`, and otherwise 1.
int serve_editor(const std::string& library);

}  // namespace rewrite::cli

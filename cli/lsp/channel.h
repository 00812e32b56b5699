// The protocol's framing on the standard input and output: headers, an empty line, then `Content-Length` bytes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rewrite::cli {

/// None when the input ends. Throws an Error for bad headers, since nothing then tells where the next message starts.
std::optional<std::string> receive_message();

void send_message(std::string_view content);

}  // namespace rewrite::cli

// Text inside HTML, SVG or XML.
#pragma once

#include <string>
#include <string_view>

namespace rewrite {

/// As an element's content, or an attribute's in double quotes. It must be printable: XML has no control characters.
std::string escape_markup(std::string_view text);

}  // namespace rewrite

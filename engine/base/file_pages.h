// Which addresses are read-only maps of files, so that code that has passed over weights can give their pages back.
// A page that is given back is read again when next touched. Any other address is left alone.
#pragma once

#include <string_view>

namespace rewrite {

/// A map must be forgotten before it is unmapped.
void note_file_map(std::string_view map);
void forget_file_map(std::string_view map);

bool lies_in_file(std::string_view range);
void release_file_pages(std::string_view range);

}  // namespace rewrite

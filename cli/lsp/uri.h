// Between the protocol's URIs and paths. Every spelling of one file's URI gives the same path.
#pragma once

#include <string>
#include <string_view>

namespace rewrite::cli {

/// A buffer that is no file, such as `untitled:1`, gets a path in the working folder.
std::string path_of_uri(std::string_view uri);
std::string uri_of_path(const std::string& path);

/// Absolute, and without links or `..`. The file need not exist.
std::string real_path(const std::string& path);

}  // namespace rewrite::cli

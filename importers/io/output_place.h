// What the name of an output stands for.
#pragma once

#include <optional>
#include <string>

namespace rewrite {

struct OutputPlace {
  /// Follows links, whether or not they lead to a file yet.
  explicit OutputPlace(const std::string& path);

  std::string target;             ///< Absolute, with no link in it.
  std::optional<int> descriptor;  ///< For a name of one that is open, such as /dev/stdout.
  bool is_stream = false;         ///< That, or anything else that is there and is no regular file.
};

/// A hidden name in the same folder, which nothing has yet.
std::string temporary_beside(const std::string& target);

}  // namespace rewrite

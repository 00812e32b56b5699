// Changes what several names lead to in one step, which renaming cannot do. Each name first becomes a link to its old
// content by way of one shared link, and then that link is turned to the new contents. If the process dies at any
// point, the names give all the old files or all the new ones.
#pragma once

#include <string>
#include <vector>

namespace rewrite {

class Switchover {
 public:
  /// All absolute. `before` and `after` are other names of the contents; an empty one stands for no file.
  struct Name {
    std::string path, before, after;
  };

  Switchover() = default;
  Switchover(const Switchover&) = delete;
  Switchover& operator=(const Switchover&) = delete;
  /// The caller must have put real files under the names again by now.
  ~Switchover();

  /// Does nothing on a file system that has no links. Throws a std::system_error for any other failure.
  void turn(const std::vector<Name>& names);
  /// Keeps the links working for good, where the caller could not.
  void leave() { folder_.clear(); }

 private:
  bool point_at(const char* side) const;

  std::string folder_;
};

}  // namespace rewrite

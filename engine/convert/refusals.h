// All that keeps a graph from being converted, gathered into one message that says what to do about each.
#pragma once

#include <map>
#include <string>

#include "engine/graph/op.h"

namespace rewrite {

class Refusals {
 public:
  /// `site` is the node's name, after those of the calls around it.
  void add_meaningless(Op op, std::string_view site);
  void add_uncovered(Op op, std::string_view site, std::string_view reason);
  void throw_if_any() const;

 private:
  struct Sites {
    std::string first;
    size_t count = 0;
  };
  using Group = std::map<std::string, Sites>;
  static void add(Group& group, const std::string& what, std::string_view site);
  static std::string listed(const Group& group);

  Group variables_;
  Group meaningless_;
  Op example_;  ///< The first of `meaningless_` that was met.
  Group frames_;
  Group uncovered_;
};

}  // namespace rewrite

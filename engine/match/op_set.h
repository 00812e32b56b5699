// The ops that a trait or an op variable stands for.
#pragma once

#include <memory>
#include <vector>

#include "engine/graph/op.h"

namespace rewrite {

/// A trait has hundreds of members, so a table says whether an op is one.
class OpMembers {
 public:
  explicit OpMembers(std::vector<Op> ops) : ops_(std::move(ops)) {
    for (const Op op : ops_) {
      if (op.index() >= is_member_.size()) is_member_.resize(2 * op.index() + 1);
      is_member_[op.index()] = 1;
    }
  }

  bool contains(Op op) const { return op.index() < is_member_.size() && is_member_[op.index()] != 0; }
  auto begin() const { return ops_.begin(); }
  auto end() const { return ops_.end(); }

 private:
  std::vector<Op> ops_;
  std::vector<uint8_t> is_member_;  ///< By `Op::index`.
};

/// Ops of any framework; null for all that there are.
using OpSet = std::shared_ptr<const OpMembers>;

}  // namespace rewrite

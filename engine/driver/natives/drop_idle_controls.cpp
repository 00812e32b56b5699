// Drops the control inputs that order nothing. Keras ties every weight to its outputs by one, which would keep the
// old weights in a model after folding.
#include "engine/driver/natives/natives.h"

namespace rewrite {
namespace {

/// With no control input of its own it lies in no loop or branch, and is ready from the start.
bool is_idle(const Node& node) {
  const bool does_nothing = node.kind == NodeKind::constant || node.op.is(Framework::tf, "NoOp");
  return does_nothing && node.controls.empty() && !node.pinned;
}

class DropIdleControls final : public Native {
  bool wants(Op op) const override { return op.conventions().has_control_edges; }
  bool wants_constants() const override { return true; }

  bool attempt(const NativeSite& site) override {
    DropControls idle;
    for (const ValueId control : site.graph[site.node].controls) {
      site.reader.note(control, Read::Aspect::edges);
      if (is_idle(site.graph.producer(control))) idle.controls.push_back(control);
    }
    if (idle.controls.empty()) return false;
    Draft draft(site.graph);
    Rewrite rewrite{.root = site.node, .action = std::move(idle)};
    return site.propose(draft, rewrite);
  }
};

}  // namespace

std::unique_ptr<Native> make_drop_idle_controls() { return std::make_unique<DropIdleControls>(); }

}  // namespace rewrite

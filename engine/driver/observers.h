// Several observers as one. Each sees a rewrite only if those before it let it pass.
#pragma once

#include <vector>

#include "engine/driver/run.h"

namespace rewrite {

class Observers final : public Observer {
 public:
  /// Null ones are left out.
  explicit Observers(std::vector<Observer*> all) : all_(std::move(all)) { std::erase(all_, nullptr); }

  void before_run(Inference& inference) override {
    for (Observer* one : all_) one->before_run(inference);
  }
  std::string objection(const Rule& rule, const Rewrite& rewrite) override {
    for (Observer* one : all_) {
      if (std::string reason = one->objection(rule, rewrite); !reason.empty()) return reason;
    }
    return {};
  }
  void on_obstacle(const Rule& rule, NodeId site, std::string_view reason) override {
    for (Observer* one : all_) one->on_obstacle(rule, site, reason);
  }
  void before_commit(const Rule& rule, const Rewrite& rewrite) override {
    for (Observer* one : all_) one->before_commit(rule, rewrite);
  }
  void after_commit(const Rule& rule, const Rewrite& rewrite, const Changes& changes) override {
    for (Observer* one : all_) one->after_commit(rule, rewrite, changes);
  }

 private:
  std::vector<Observer*> all_;
};

}  // namespace rewrite

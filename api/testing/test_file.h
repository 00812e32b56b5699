// A rule file with its tests, loaded once more for each framework that something needs the meanings of.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "dsl/load.h"

namespace rewrite {

class TestFile {
 public:
  TestFile(RuleSource source, const std::string& library, const Extensions* extensions = nullptr);

  const Loaded& plain() const { return plain_; }
  const SourceFile& text() const { return *plain_.rules.files[0]; }
  /// Its rules and tests have the same positions as in `plain`.
  const RuleSet& with_meanings(Framework framework);

 private:
  RuleSource source_;
  std::string library_;
  const Extensions* extensions_;
  Loaded plain_;
  std::array<std::optional<Loaded>, kFrameworkCount> with_meanings_;
};

/// The same for a rule by whichever path its file was reached.
std::string identity_of(const Rule& rule);

/// `onnx 21` or `tf`, as a test says it after `on`.
std::string target_name(RuleTest::Target target);

}  // namespace rewrite

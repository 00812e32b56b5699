#include "api/testing/test_file.h"

#include <fmt/core.h>

#include <filesystem>

#include "api/library.h"

namespace rewrite {

TestFile::TestFile(RuleSource source, const std::string& library, const Extensions* extensions)
    : source_(std::move(source)),
      library_(library),
      extensions_(extensions),
      plain_(load_rules({&source_, 1}, {.library = library, .tests = true, .extensions = extensions})) {}

const RuleSet& TestFile::with_meanings(Framework framework) {
  std::optional<Loaded>& loaded = with_meanings_[static_cast<size_t>(framework)];
  if (!loaded) loaded = load_for(framework, {&source_, 1}, library_, true, extensions_);
  return loaded->rules;
}

std::string identity_of(const Rule& rule) {
  std::error_code error;
  return fmt::format("{}:{}", std::filesystem::weakly_canonical(rule.span.file->path, error).string(),
                     rule.name.text());
}

std::string target_name(RuleTest::Target target) {
  const std::string_view name = framework_name(target.framework);
  return target.opset > 0 ? fmt::format("{} {}", name, target.opset) : std::string(name);
}

}  // namespace rewrite

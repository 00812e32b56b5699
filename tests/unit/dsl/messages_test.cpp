// Each file of tests/messages holds an input and then, in lines that start with `#>`, all that loading it reports.
// `REWRITE_REFRESH=1 build/tests/test_unit`, in the source folder, writes those lines anew.
#include <doctest/doctest.h>

#include <cstdlib>
#include <filesystem>

#include "engine/expr/builtins.h"
#include "tests/unit/dsl/loading.h"

namespace rewrite {
namespace {

TEST_CASE("messages are as their files say") {
  size_t files = 0;
  for (const auto& entry : std::filesystem::directory_iterator("tests/messages")) {
    if (!entry.is_regular_file()) continue;
    ++files;
    const std::string path = entry.path();
    const std::string text = read_text(path);
    const size_t expected = text.find("\n#>");
    const std::string input = text.substr(0, expected == std::string::npos ? expected : expected + 1);
    std::string actual = input;
    std::istringstream lines(messages(load_text(input, path)));
    for (std::string line; std::getline(lines, line);) actual += "#> " + line + "\n";
    INFO(path);
    CHECK(actual != input);
    if (std::getenv("REWRITE_REFRESH") != nullptr) {
      std::ofstream(path, std::ios::binary) << actual;
    } else {
      CHECK(actual.substr(input.size()) == text.substr(input.size()));
    }
  }
  CHECK(files > 0);
}

TEST_CASE("the reference names every builtin") {
  const std::string reference = read_text("docs/language.md");
  CHECK(reference.find("`fold(") != std::string::npos);
  for (const Builtin& builtin : all_builtins()) {
    const std::string call = "`" + std::string(builtin.name) + "(";
    CHECK_MESSAGE(reference.find(call) != std::string::npos, call);
  }
}

}  // namespace
}  // namespace rewrite

// A report of tests as the XML that CI systems read.
#include <fmt/core.h>

#include <algorithm>

#include "api/markup.h"
#include "api/testing/suite.h"

namespace rewrite {
namespace {

std::string test_case(const TestResult& result) {
  std::string content;
  if (!result.failure.empty()) {
    content +=
        fmt::format(R"(<failure message="{}">{}</failure>)",
                    escape_markup(result.failure.substr(0, result.failure.find('\n'))), escape_markup(result.failure));
  }
  if (!result.remark.empty()) content += fmt::format("<system-out>{}</system-out>", escape_markup(result.remark));
  return fmt::format(R"(    <testcase name="{0}" classname="{1}" file="{1}" line="{2}">{3}</testcase>)"
                     "\n",
                     escape_markup(result.title), escape_markup(result.file), result.line, content);
}

}  // namespace

std::string junit_xml(const TestReport& report) {
  std::string suites;
  for (auto first = report.results.begin(); first != report.results.end();) {
    const auto last =
        std::find_if(first, report.results.end(), [&](const TestResult& result) { return result.file != first->file; });
    const auto failures = std::count_if(first, last, [](const TestResult& result) { return !result.failure.empty(); });
    suites += fmt::format("  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\">\n", escape_markup(first->file),
                          last - first, failures);
    for (; first != last; ++first) suites += test_case(*first);
    suites += "  </testsuite>\n";
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites tests=\"{}\" failures=\"{}\">\n{}</testsuites>\n",
      report.results.size(), report.failed(), suites);
}

}  // namespace rewrite

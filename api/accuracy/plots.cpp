#include "api/accuracy/plots.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "api/markup.h"
#include "engine/base/text.h"

namespace rewrite {
namespace {

constexpr size_t kMostBars = 30;
constexpr double kPlotWidth = 420;
constexpr double kPlotMargin = 24;
constexpr double kRowHeight = 18;
constexpr double kMostDecades = 6;

struct Bar {
  double value = 0;
  std::string label;
  bool is_faint = false;
};

/// Errors span orders of magnitude, so the axis is logarithmic.
class DecadeAxis {
 public:
  DecadeAxis(std::span<const Bar> bars, std::optional<double> budget) {
    std::vector<double> values{budget.value_or(0)};
    for (const Bar& bar : bars) values.push_back(bar.value);
    std::erase_if(values, [](double value) { return value <= 0 || std::isinf(value); });
    if (values.empty()) return;
    last_ = std::floor(std::log10(std::ranges::max(values))) + 1;
    first_ = std::max(std::ceil(std::log10(std::ranges::min(values))) - 1, last_ - kMostDecades);
  }

  double place(double value) const {
    return kPlotMargin + kPlotWidth * std::clamp((std::log10(value) - first_) / (last_ - first_), 0.0, 1.0);
  }

  std::string grid(double bottom) const {
    std::string svg;
    for (int step = 0; step <= last_ - first_; ++step) {
      const double value = std::pow(10, first_ + step);
      svg += fmt::format(
          R"(<path d="M{0:.0f} {1}V{2}" stroke="#d1d9e0"/><text x="{0:.0f}" y="{3}" text-anchor="middle">{4:g}</text>)",
          place(value), kRowHeight, bottom, bottom + 14, value);
    }
    return svg;
  }

 private:
  double first_ = -3;
  double last_ = 0;
};

std::string bar_chart(std::string_view caption, std::span<const Bar> bars, std::optional<double> budget) {
  constexpr double kLetterWidth = 7.3;
  const DecadeAxis axis(bars, budget);
  const double bottom = kRowHeight * static_cast<double>(bars.size() + 1);
  std::string svg = axis.grid(bottom);
  size_t longest = 0;
  double top = kRowHeight;
  for (const Bar& bar : bars) {
    const std::string text = fmt::format("{:<8.3g} {}", bar.value, bar.label);
    longest = std::max(longest, text.size());
    svg += fmt::format(R"(<rect x="{}" y="{}" width="{:.1f}" height="12" fill="{}"/><text x="{}" y="{}">{}</text>)",
                       kPlotMargin, top + 3, axis.place(bar.value) - kPlotMargin, bar.is_faint ? "#afb8c1" : "#0969da",
                       kPlotWidth + 2 * kPlotMargin, top + 13, escape_markup(text));
    top += kRowHeight;
  }
  if (budget) {
    svg += fmt::format(R"(<path d="M{0:.1f} {1}V{2}" stroke="#cf222e" stroke-dasharray="4 3"/>)"
                       R"(<text x="{0:.1f}" y="12" text-anchor="middle" fill="#cf222e">budget</text>)",
                       axis.place(*budget), kRowHeight, bottom);
  }
  return fmt::format(R"(<figure style="text-align: left"><figcaption>{}</figcaption>)"
                     R"(<svg role="img" width="{:.0f}" height="{}" font-size="12">{}</svg></figure>)",
                     escape_markup(caption), kPlotWidth + 2 * kPlotMargin + kLetterWidth * static_cast<double>(longest),
                     bottom + kRowHeight, svg);
}

std::string share_shown(size_t shown, size_t all) { return shown < all ? fmt::format(" ({} of {})", shown, all) : ""; }

}  // namespace

std::string accuracy_html(const Accuracy& accuracy) {
  std::vector<Bar> outputs;
  for (const OutputAccuracy& output : notable_outputs(accuracy, kMostBars)) {
    const std::string top1 = output.top1 ? fmt::format(", top-1 {:.1f}%", 100 * *output.top1) : "";
    outputs.push_back({output.error, fmt::format("{}: cosine {:.6f}{}", output.name, output.cosine, top1)});
  }
  std::vector<Bar> sites;
  for (const SiteAccuracy& site : std::span(accuracy.sites).first(std::min(accuracy.sites.size(), kMostBars))) {
    sites.push_back({site.error, fmt::format("{} at {}{}", site.rule, site.node, site.declined ? " (declined)" : ""),
                     site.declined});
  }
  std::string html =
      fmt::format("<h2 id=\"accuracy\">Accuracy</h2><p>{}</p>", escape_markup(accuracy_heading(accuracy)));
  html += bar_chart("The relative error of each output" + share_shown(outputs.size(), accuracy.outputs.size()), outputs,
                    accuracy.max_error);
  if (!sites.empty()) {
    html += bar_chart("The sites that cost most, by the error that each alone causes" +
                          share_shown(sites.size(), accuracy.sites.size()),
                      sites, std::nullopt);
  }
  return html + "\n";
}

}  // namespace rewrite

#include "api/changes/drawing.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/changes/layout.h"
#include "api/markup.h"
#include "engine/base/text.h"
#include "engine/base/unicode.h"

namespace rewrite {
namespace {

constexpr size_t kWidestLine = 44;
constexpr size_t kMostLines = 10;
/// Nobody could follow more edges into one node. The listing has them all.
constexpr size_t kMostEdges = 12;

/// In pixels, for a monospace font of this size.
constexpr double kFontSize = 12;
constexpr double kColumnWidth = 7.3;
constexpr double kLineHeight = 15;
constexpr Point kPadding{8, 4};

/// The end of a name tells most, and the start of anything else.
std::string shortened(std::string_view text) {
  const size_t length = character_count(text);
  if (length <= kWidestLine) return std::string(text);
  const size_t head = kWidestLine / 3;
  const size_t tail_start = first_characters(text, length - (kWidestLine - head - 1)).size();
  return fmt::format("{}…{}", first_characters(text, head), text.substr(tail_start));
}

struct Box {
  std::string_view role;
  std::vector<std::string> lines;  ///< As markup.
  Point size{0, 2 * kPadding.y};

  void add_line(std::string_view line_role, std::string_view whole) {
    const std::string text = shortened(whole);
    lines.push_back(fmt::format("<tspan class=\"{}\">{}</tspan>", line_role, escape_markup(text)));
    // Most characters of three bytes or more are two columns wide.
    const auto columns = character_count(text) + std::ranges::count_if(text, [](unsigned char c) { return c >= 0xE3; });
    size = {std::max(size.x, static_cast<double>(columns) * kColumnWidth + 2 * kPadding.x), size.y + kLineHeight};
  }
};

struct DrawnEdge {
  Arrow arrow;
  std::string label;
  bool dashed = false;
};

std::string box_svg(const Box& box, Point centre) {
  const double top = centre.y - box.size.y / 2;
  std::string svg = fmt::format(R"(<g class="{}"><rect x="{:.0f}" y="{:.0f}" width="{:.0f}" height="{:.0f}" rx="6"/>)",
                                box.role, centre.x - box.size.x / 2, top, box.size.x, box.size.y);
  double baseline = top + kPadding.y + kFontSize - 1;
  for (const std::string& line : box.lines) {
    svg += fmt::format(R"(<text x="{:.0f}" y="{:.0f}">{}</text>)", centre.x, baseline, line);
    baseline += kLineHeight;
  }
  return svg + "</g>";
}

std::string edge_svg(const DrawnEdge& edge, std::vector<Point> route) {
  const Point tip = route.back();
  const double head = tip.y > route.front().y ? 6 : -6;
  // The last bend ends where the head starts.
  for (Point& point : std::span(route).last(2)) point.y -= head;
  std::string path = fmt::format("M{:.0f} {:.0f}V{:.0f}", route[0].x, route[0].y, route[1].y);
  for (size_t i = 2; i < route.size(); i += 2) {
    const double middle = (route[i - 1].y + route[i].y) / 2;
    path += fmt::format("C{0:.0f} {1:.0f} {2:.0f} {1:.0f} {2:.0f} {3:.0f}V{4:.0f}", route[i - 1].x, middle, route[i].x,
                        route[i].y, route[i + 1].y);
  }
  const std::string label =
      edge.label.empty() ? ""
                         : fmt::format(R"(<text x="{:.0f}" y="{:.0f}">{}</text>)", tip.x + 8, tip.y - 3, edge.label);
  return fmt::format(
      R"(<g class="edge"><path d="{0}"{1}/><polygon points="{2:.0f},{3:.0f} {4:.0f},{5:.0f} {6:.0f},{5:.0f}"/>{7}</g>)",
      path, edge.dashed ? R"( stroke-dasharray="4")" : "", tip.x, tip.y, tip.x - 3, tip.y - head, tip.x + 3, label);
}

class Diagram {
 public:
  explicit Diagram(const RegionSide& side) : boxes_(side.nodes.size()) {
    for (const ShownNode& node : side.nodes) {
      for (const ShownValue& output : node.outputs) makers_[output.id] = &node - side.nodes.data();
    }
    for (const ShownNode& node : side.nodes) add_node(node, &node - side.nodes.data());
    for (const ShownValue& result : std::span(side.results).first(std::min(side.results.size(), kMostEdges))) {
      const bool is_made = result.id && makers_.contains(result.id) && makers_[result.id] < side.nodes.size();
      const size_t box = is_made || !result.id ? add_value(result) : maker(result);
      if (is_made) add_edge({{makers_[result.id], box}});
    }
  }

  std::string svg() const {
    std::vector<Point> sizes(boxes_.size());
    std::ranges::transform(boxes_, sizes.begin(), &Box::size);
    std::vector<Arrow> arrows(edges_.size());
    std::ranges::transform(edges_, arrows.begin(), &DrawnEdge::arrow);
    const Layout layout = lay_out(sizes, arrows);
    std::string svg = fmt::format(R"(<svg width="{:.0f}" height="{:.0f}" font-size="{}" text-anchor="middle">)",
                                  layout.size.x, layout.size.y, kFontSize);
    for (size_t i = 0; i < edges_.size(); ++i) svg += edge_svg(edges_[i], layout.routes[i]);
    for (size_t i = 0; i < boxes_.size(); ++i) svg += box_svg(boxes_[i], layout.centres[i]);
    return svg + "</svg>";
  }

 private:
  void add_edge(DrawnEdge edge) {
    if (edge.arrow.from != edge.arrow.to) edges_.push_back(std::move(edge));
  }

  size_t add_value(const ShownValue& value) {
    Box box{"value"};
    box.add_line("name", value.text);
    if (!value.text.starts_with(value.type)) box.add_line("type", value.type);
    boxes_.push_back(std::move(box));
    return boxes_.size() - 1;
  }

  size_t maker(const ShownValue& value) {
    const auto [entry, added] = makers_.try_emplace(value.id);
    if (added) entry->second = add_value(value);
    return entry->second;
  }

  void add_node(const ShownNode& node, size_t position) {
    std::vector<std::string> details;
    if (node.inputs.size() > kMostEdges)
      details.push_back(fmt::format("{} of {} inputs", kMostEdges, node.inputs.size()));
    for (size_t i = 0; i < std::min(node.inputs.size(), kMostEdges); ++i) {
      const ShownValue& input = node.inputs[i];
      if (input.content != 0) details.push_back(fmt::format("{}: {}", i, input.text));
      if (input.id) add_edge({{maker(input), position}, node.inputs.size() > 1 ? std::to_string(i) : ""});
    }
    for (const ShownValue& tie : node.ties) {
      if (tie.id && makers_.contains(tie.id)) add_edge({.arrow = {makers_[tie.id], position}, .dashed = true});
    }
    details.insert(details.end(), node.options.begin(), node.options.end());
    details.resize(std::min(details.size(), kMostLines));
    Box& box = boxes_[position];
    box.role = "changed";
    box.add_line("op", node.op);
    box.add_line("name", node.name);
    for (const std::string& detail : details) box.add_line("detail", detail);
    for (const ShownValue& output : std::span(node.outputs).first(std::min(node.outputs.size(), kMostLines))) {
      if (output.id) box.add_line("type", output.type);
    }
  }

  std::vector<Box> boxes_;  ///< The nodes come first.
  std::vector<DrawnEdge> edges_;
  std::map<ValueId, size_t> makers_;
};

}  // namespace

std::string draw_side(const RegionSide& side) { return Diagram(side).svg(); }

}  // namespace rewrite

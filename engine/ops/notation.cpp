#include "engine/ops/notation.h"

#include <fmt/core.h>

namespace rewrite {

std::vector<std::string> declared_ports(std::span<const Port> ports) {
  std::vector<std::string> parts;
  parts.reserve(ports.size());
  for (const Port& port : ports) {
    parts.push_back(fmt::format("{}{}{}", port.arity == Arity::variadic ? "*" : "", port.name.text(),
                                port.arity == Arity::optional ? "?" : ""));
  }
  return parts;
}

}  // namespace rewrite

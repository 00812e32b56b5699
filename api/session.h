// A model together with the rules and meanings that bear on it: what every command that reads a model starts from.
#pragma once

#include <string>
#include <vector>

#include "api/choices.h"
#include "engine/facts/inference.h"
#include "importers/model.h"

namespace rewrite {

struct SessionOptions {
  std::string library;  ///< The folder of the shipped rules.
  std::vector<RuleSource> rules;
  std::vector<Assignment> params;
  std::vector<Assignment> input_shapes;  ///< As `parse_shape` reads them.
  std::vector<std::string> outputs;      ///< The values to keep; empty for the model's own outputs.
  Limits limits;
  const Extensions* extensions = nullptr;
};

/// Its members refer to each other, so it stays where it is made.
struct Session {
  /// Throws an Error for a bad rule file, or a name in the options that fits nothing.
  Session(Model source, const SessionOptions& options);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  Model model;
  Limits limits;
  Loaded loaded;
  Inference inference;
  std::vector<ValueId> outputs;  ///< Those that were asked for; else all but the ones that the model needs to load.
};

/// What a user should know of the model and the rule files before anything runs. Printable lines.
std::vector<std::string> opening_warnings(const Session& session);

/// `ONNX, opset 17, 412 nodes`.
std::string model_summary(const Model& model);

/// The node of that name, or else the producer of the value of that name. Throws if there is neither.
NodeId node_named(const Graph& graph, std::string_view name);

}  // namespace rewrite

// The builtins and native rules that a program adds to the language. They hide shipped ones of the same name, in the
// user's files only. They reach the graph through expressions alone, so they can do nothing that a rule cannot.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "engine/base/function_ref.h"
#include "engine/expr/interpreter.h"

namespace rewrite {

struct NamedDatum {
  std::string_view name;
  Datum datum;
};

/// One call of an extension.
struct ExtensionCall {
  Interpreter& interpreter;
  /// Evaluates an expression that sees the call's variables, and these before them. Throws if it does not compile.
  FunctionRef<Datum(std::string_view, std::span<const NamedDatum>)> evaluate;
};

struct Extensions {
  using Callback = std::function<Datum(const ExtensionCall&)>;

  struct AddedBuiltin {
    std::string name;
    std::vector<std::string> parameters;
    Callback run;
  };
  /// `run` gives what replaces the value that `pattern` has matched. Its variables are the pattern's, and `root`.
  struct AddedNative {
    std::string name;
    std::string pattern;
    Callback run;
  };

  std::vector<AddedBuiltin> builtins;
  std::vector<AddedNative> natives;
};

}  // namespace rewrite

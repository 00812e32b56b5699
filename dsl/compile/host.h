// The extensions of a program, bound to one loaded rule set. An added native becomes an ordinary rule whose replacement
// calls the program, so matching, ordering, guarantees and verification are those of any rule.
#pragma once

#include <deque>
#include <map>

#include "dsl/compile/context.h"
#include "dsl/extensions.h"
#include "engine/expr/builtins.h"

namespace rewrite::dsl {

/// Compiled rules point into it, so it stays where it is made.
class Host {
 public:
  explicit Host(const Extensions& extensions);
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

  /// Null, or none, if the program adds nothing of that name.
  const Builtin* builtin(std::string_view name) const;
  std::optional<Variant> native(Program& program, std::string_view name);
  bool has_native(std::string_view name) const;
  /// Whether `native` has been asked for it.
  bool is_scheduled(std::string_view name) const;

  void add_builtin_names(std::vector<std::string_view>& names) const;
  void add_native_names(std::vector<std::string_view>& names) const;

  /// Keeps the params and declared ops, for the expressions that extensions evaluate later.
  void remember(const Definitions& definitions);

 private:
  /// Gives the builtin its code.
  void connect(Builtin& builtin, const Extensions::Callback& callback, Context::Place place);
  const ClosedExpr& compiled(const Builtin& caller, std::string_view text, std::span<const std::string_view> variables,
                             Context::Place place);

  const Extensions& extensions_;
  std::deque<Builtin> builtins_;
  std::deque<Builtin> replacers_;  ///< What the natives call. Rule files cannot.
  std::deque<Module> patterns_;
  Loaded globals_;
  std::map<std::pair<const Builtin*, std::vector<std::string>>, ClosedExpr> expressions_;
};

/// Null in shipped files, so that no extension can change what they mean.
inline Host* host_of(const Program& program, const Module& module) { return module.shipped ? nullptr : program.host; }

}  // namespace rewrite::dsl

// `rewrite lsp`.
#include <memory>

#include "api/library.h"
#include "cli/command.h"
#include "cli/lsp/server.h"

namespace rewrite::cli {

Command lsp_command() {
  const auto stdio = std::make_shared<bool>();
  return {"lsp",
          "Serves an editor over the Language Server Protocol",
          "rewrite lsp\n",
          {{"--stdio", "", "Talks on the standard input and output, as it does anyway", stdio.get()}},
          [stdio] { return serve_editor(find_library()); }};
}

}  // namespace rewrite::cli

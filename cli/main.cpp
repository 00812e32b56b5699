// The command `rewrite`: every error ends here, as a message and an exit code.
#include <array>
#include <new>

#include "cli/command.h"
#include "cli/file_guards.h"
#include "cli/terminal.h"
#include "engine/base/error.h"
#include "engine/base/huge_pages.h"

int main(int argc, char** argv) {
  using namespace rewrite;
  using namespace rewrite::cli;
  prefer_huge_heap();
  report_file_signals();
  try {
    const std::array commands{rewrite_command(), test_command(), check_command(), explain_command(),
                              find_command(),    show_command(), diff_command(),  run_command(),
                              join_command(),    fmt_command(),  list_command(),  lsp_command()};
    const int code = dispatch(commands, {argv + 1, argv + argc});
    flush_output();
    return code;
  } catch (const Error& error) {
    print_error(error.what());
    return static_cast<int>(error.failure());
  } catch (const std::bad_alloc&) {
    print_error("out of memory");
  } catch (const std::exception& error) {
    print_error(error.what());
  }
  return static_cast<int>(Failure::bad_input);
}

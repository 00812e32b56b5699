// Puts off Ctrl-C and a request to terminate until temporary files are gone. It installs no handler, and leaves alone
// a signal that the program handles or ignores.
#pragma once

namespace rewrite {

/// Holds this thread's signals while any such object lives; one that arrived then ends the process.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals();

  /// Throws if one is waiting, so that long work ends early.
  static void check();
};

}  // namespace rewrite

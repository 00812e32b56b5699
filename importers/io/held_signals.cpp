#include "importers/io/held_signals.h"

#include <pthread.h>

#include <array>
#include <csignal>

#include "engine/base/error.h"

namespace rewrite {
namespace {

constexpr std::array kSignals{SIGHUP, SIGINT, SIGTERM};

thread_local int holders = 0;
thread_local sigset_t held;

}  // namespace

HeldSignals::HeldSignals() {
  if (holders++ > 0) return;
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  sigemptyset(&held);
  for (const int number : kSignals) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    if (action.sa_handler == SIG_DFL && sigismember(&blocked, number) == 0) sigaddset(&held, number);
  }
  pthread_sigmask(SIG_BLOCK, &held, nullptr);
}

HeldSignals::~HeldSignals() {
  if (--holders == 0) pthread_sigmask(SIG_UNBLOCK, &held, nullptr);
}

void HeldSignals::check() {
  sigset_t waiting;
  if (holders == 0 || sigpending(&waiting) != 0) return;
  for (const int number : kSignals) {
    if (sigismember(&held, number) == 1 && sigismember(&waiting, number) == 1) fail("interrupted");
  }
}

}  // namespace rewrite

// This program replaces the C library's functions that change files with ones that count, so that any call can fail.
#pragma once

#include <cstdint>

namespace rewrite {

enum class Fault : uint8_t {
  error,      ///< That one call finds the disk full.
  kill,       ///< SIGKILL, just before it.
  terminate,  ///< SIGTERM, just before it.
};

/// The call with this number, counted from 0 and from now on, meets the fault.
void plan_fault(Fault fault, int call);
bool fault_has_struck();

/// From now on the file system makes no links.
void forbid_links();

}  // namespace rewrite

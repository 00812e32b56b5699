// An open file that closes itself.
#pragma once

#include <unistd.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

namespace rewrite {

class Descriptor {
 public:
  /// Takes the result of `open`, failed or not.
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(); }

  explicit operator bool() const { return number_ >= 0; }
  int number() const { return number_; }
  /// Writes all the bytes, at an offset or else where the file stands. On failure, errno has the cause.
  bool write(std::string_view bytes, std::optional<uint64_t> offset = {}) const;
  /// Some file systems report a failed write only here.
  bool close() { return number_ < 0 || ::close(std::exchange(number_, -1)) == 0; }

 private:
  int number_;
};

}  // namespace rewrite

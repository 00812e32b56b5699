// What an expression of the rule language evaluates to.
#pragma once

#include <cstring>
#include <memory>
#include <new>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "engine/base/id.h"
#include "engine/base/source.h"
#include "engine/graph/attribute.h"
#include "engine/ops/traits.h"
#include "engine/tensor/dim.h"

namespace rewrite {

class Datum;

struct None {};

/// Why something is not known.
struct UnknownCause {
  enum class Kind : uint8_t {
    missing_fact,  ///< The model does not tell: a rank, a size, a content.
    uncomputable,  ///< An index out of range, a bad reshape, `none + 1`.
    unbuildable,   ///< An invalid node, or one that the framework or opset lacks.
  };
  Kind kind = Kind::missing_fact;
  std::string text;
  Span span;  ///< The innermost expression that it spoiled.
};

struct Unknown {
  std::shared_ptr<UnknownCause> cause;
};

struct List {
  std::shared_ptr<const std::vector<Datum>> items;
};

/// What `**options` binds.
struct Options {
  std::shared_ptr<const std::vector<std::pair<Symbol, Datum>>> entries;
};

/// An attribute that rules can carry from one node to another but not read: a body, or the caller's attribute.
struct Sealed {
  std::shared_ptr<const AttributeValue> value;
};

/// A Dim here is never a number, and a Tensor is one that was computed: a constant of the graph is a ValueId.
/// The matcher copies these at every step. Unlike a `std::variant`, this copies one that owns nothing as plain bytes.
class Datum {
  template <typename... Ts>
  struct Kinds {
    /// Counted from 1; 0 for another type.
    template <typename T>
    static constexpr uint8_t kPosition = [] {
      uint8_t position = 0;
      return ((++position, std::is_same_v<T, Ts>) || ...) ? position : uint8_t{0};
    }();
  };
  template <typename T>
  static constexpr uint8_t kKind = Kinds<None, bool, int64_t, double, Symbol, DType, Trait, Dim, ValueId, Unknown, List,
                                         Tensor, Options, Sealed>::kPosition<T>;

 public:
  Datum() : Datum(None{}) {}
  template <typename T>
  requires(kKind<T> != 0) Datum(T item) : kind_(kKind<T>) { new (storage_) T(std::move(item)); }
  Datum(int number) : Datum(int64_t{number}) {}
  Datum(uint32_t number) : Datum(int64_t{number}) {}
  /// Its owner must say what one past the range of int64_t means.
  Datum(uint64_t number) = delete;

  Datum(const Datum& other) { other.owns() ? copy_owner(other) : copy_plain(other); }
  Datum(Datum&& other) noexcept { take(other); }
  Datum& operator=(const Datum& other) {
    if (this != &other) owns() || other.owns() ? replace_owner(other) : copy_plain(other);
    return *this;
  }
  Datum& operator=(Datum&& other) noexcept {
    if (this != &other) owns() ? replace_owner(std::move(other)) : take(other);
    return *this;
  }
  ~Datum() {
    if (owns()) destroy_owner();
  }

  template <typename T>
  bool is() const {
    static_assert(kKind<T> != 0);
    return kind_ == kKind<T>;
  }
  /// Null if it holds something else.
  template <typename T>
  const T* as() const {
    return is<T>() ? std::launder(reinterpret_cast<const T*>(storage_)) : nullptr;
  }
  /// Equal for two that hold the same type.
  size_t index() const { return kind_; }

 private:
  bool owns() const { return kind_ >= kKind<Unknown>; }
  void copy_plain(const Datum& other) {
    std::memcpy(storage_, other.storage_, sizeof storage_);
    kind_ = other.kind_;
  }
  /// Each type that owns something is one shared pointer, which does not mind where its bytes are.
  void take(Datum& other) {
    copy_plain(other);
    if (other.owns()) other.kind_ = kKind<None>;
  }
  /// By value, since `other` may be an item of this one.
  void replace_owner(Datum other) {
    if (owns()) destroy_owner();
    take(other);
  }
  void copy_owner(const Datum& other);
  void destroy_owner();

  alignas(Dim) unsigned char storage_[sizeof(Dim)]{};
  uint8_t kind_ = 0;
};

Datum make_list(std::vector<Datum> items);
/// A number where the Dim is one, and Unknown where it is unknown.
Datum from_dim(Dim dim);
Datum unknown(UnknownCause::Kind kind, std::string text);
inline Datum missing(std::string text) { return unknown(UnknownCause::Kind::missing_fact, std::move(text)); }
inline Datum uncomputable(std::string text) { return unknown(UnknownCause::Kind::uncomputable, std::move(text)); }
inline Datum unbuildable(std::string text) { return unknown(UnknownCause::Kind::unbuildable, std::move(text)); }

Datum from_attribute(const AttributeValue& value);

}  // namespace rewrite

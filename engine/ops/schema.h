// What each op takes and gives, in each version. The shipped schemas live as long as the process.
#pragma once

#include <string_view>
#include <vector>

#include "engine/base/small_vector.h"
#include "engine/graph/attribute.h"
#include "engine/graph/op.h"

namespace rewrite {

enum class Arity : uint8_t { single, optional, variadic };

/// An input or a result.
struct Port {
  Symbol name;
  Arity arity = Arity::single;
  DTypeSet types = DTypeSet::all();
  /// Ports with one variable have one element type; empty if nothing is tied. In TensorFlow it is an attribute's name.
  Symbol type_variable;
  /// TensorFlow: the attribute that gives a variadic port's length, as a number or as a list of types.
  Symbol length_attribute;
  bool mixed_types = false;    ///< The members of a variadic port may differ in type.
  bool takes_tensors = true;   ///< False where only a sequence, an optional or a map will do.
  bool takes_others = false;   ///< True where one of those will do.
  bool is_option = false;      ///< An input that some opset spells as an attribute.
  bool is_reference = false;   ///< A mutable reference in TensorFlow; auxiliary state in MXNet.
  uint32_t least_members = 0;  ///< Of a variadic port.
};

enum class AttributeKind : uint8_t {
  any,
  integer,
  real,
  boolean,
  text,
  dtype,
  tensor,
  shape,
  function,
  body,
  integers,
  reals,
  texts,
  dtypes,
  other,
};

struct AttributeSchema {
  Symbol name;
  /// `dtype` also for the ONNX integers that name an element type, such as Cast's `to`.
  AttributeKind kind = AttributeKind::any;
  AttributeValue fallback;  ///< The default, in the alternative that `kind` calls for, or `monostate`.
  bool required = false;
  bool derived = false;              ///< The inputs determine it (`T`, `N`, `no_bias`), or it bears only on speed.
  std::vector<std::string> choices;  ///< The texts that it may be; empty for any.
};

struct Schema {
  Op op;
  int since = 0;  ///< The first opset of this version; 0 outside ONNX's default domain.
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<AttributeSchema> attributes;
  bool commutative = false;  ///< With exactly two inputs, their order does not matter.
  bool broadcasts = false;   ///< Its inputs broadcast against each other, as in NumPy.
  bool stateful = false;     ///< Random, or reads or changes state: never folded, merged or duplicated.
  /// The version whose spelling rules use; null if this is it.
  const Schema* newer = nullptr;
  /// Whether `to_newest` has work to do for a node of this version.
  bool respelled = false;
  bool redefined = false;  ///< It can compute something else than the newest version.

  const Schema& newest() const { return newer != nullptr ? *newer : *this; }
  /// Null if there is none of that name.
  const AttributeSchema* attribute(std::string_view name) const;
  /// The position among `inputs`, or -1.
  int input_position(std::string_view name) const;
};

/// The newest opset of ONNX's default domain that the schemas cover.
int newest_opset();

/// The version in force at an opset, which only ONNX's default domain heeds. Null if the op is unknown, too new or
/// withdrawn, or if the opset is past `newest_opset`, where any op may have changed. Fast, and safe across threads.
const Schema* find_schema(Op op, int opset);
/// The last version that there was, withdrawn or not; null for an unknown op. An MXNet alias has the schema of the op
/// that it stands for, so `Schema::op` is the one name that graphs use.
const Schema* newest_schema(Op op);

/// The names of a framework's own ops, sorted.
std::vector<std::string_view> op_names(Framework framework);

/// The op that passes one tensor through unchanged.
Op identity_op(Framework framework);

/// `commutative` for one node: TensorFlow's Add also joins strings, whose order matters.
bool commutes(const Schema& schema, const Attributes& attributes);

using Ports = SmallVector<const Port*, 8>;

/// The port of each of `count` inputs, which a variadic port anywhere in the list stretches; null past the last.
/// `attributes` settle the lengths when there are several variadic ports.
Ports input_ports(const Schema& schema, size_t count, const Attributes& attributes);
/// With no schema, all are null.
Ports input_ports(const Schema* schema, size_t count, const Attributes& attributes);

}  // namespace rewrite

"""Reshapes and their kin, Expands, reductions, and Transposes around other motifs."""

import math

import numpy as np
from onnx import numpy_helper

from fuzzing.builder import Builder
from fuzzing.motifs import elementwise, slicing
from fuzzing.motifs.parts import (
    Motif,
    broadcastable,
    computed_sizes,
    floats,
    hidden,
    reshaped,
    some_axes,
    some_axis,
    some_order,
    spelled,
)
from fuzzing.values import BOOL, F32, I8, I64, Invalid, Value, code_of, is_symbolic, small_numbers


def regrouped(b: Builder, shape: tuple[int, ...]) -> list[int]:
    """Neighbours joined, a size cut in two, a 1 put in, or the sizes in another order."""
    sizes, at = list(shape), b.random.randint(0, max(0, len(shape) - 1))
    factors = [n for n in (2, 3, 5, 7) if sizes and sizes[at] > n and sizes[at] % n == 0]
    if factors and b.chance(0.6):
        factor = b.pick(*factors)
        sizes[at : at + 1] = b.shuffled([factor, sizes[at] // factor])
    elif b.chance(0.6):
        sizes[at : at + 2] = [math.prod(sizes[at : at + 2])]
    elif b.chance(0.6):
        sizes.insert(at, 1)
    return b.shuffled(sizes) if b.chance(0.1) else sizes


def view(b: Builder, x: Value) -> Value:
    ones = [axis for axis, n in enumerate(x.shape) if n == 1]
    match b.pick("Flatten", "Unsqueeze", "Squeeze", "Squeeze", "Reshape", "Reshape"):
        case "Flatten":
            return b.op("Flatten", x, axis=b.random.randint(0, x.rank))
        case "Unsqueeze":
            return b.op("Unsqueeze", x, axes=some_axes(b, x.rank + 1))
        case "Squeeze" if ones:
            return b.op("Squeeze", x, axes=[spelled(b, b.pick(*ones), x.rank)] if b.chance(0.9) else None)
    return reshaped(b, x, regrouped(b, x.shape))


def views(b: Builder, x: Value) -> Value:
    y = view(b, x)
    if b.chance(0.4):
        y = b.pick(elementwise.unary, transpose)(b, y)
    return reshaped(b, y, x.shape) if b.chance(0.3) else view(b, y)


def of_hidden_shape(b: Builder, x: Value) -> Value:
    """`x`, of which inference no longer knows the sizes, and maybe not even the rank."""
    sizes = b.op("Shape", x)
    if b.chance(0.5):
        return b.op("Reshape", x, hidden(b, sizes))
    return b.op("Reshape", x, b.op("Slice", sizes, starts=[0], ends=hidden(b, b.constant([x.rank], I64))))


def extra_axis(b: Builder, x: Value) -> Value:
    x = of_hidden_shape(b, x) if b.opset >= 12 and b.chance(0.4) else x
    axis, perm = b.random.randint(0, x.rank), some_order(b, x.rank + 1)
    y = b.op("Unsqueeze", x, axes=[spelled(b, axis, x.rank + 1)])
    if b.chance(0.6):
        y, axis = b.op("Transpose", y, perm=perm), perm.index(axis)
    return b.op("Squeeze", y, axes=[spelled(b, axis, y.rank)])


def two_squeezes(b: Builder, x: Value) -> Value:
    y = b.input(b.shuffled([1, 1, 5, 7]), x.dtype)
    y = of_hidden_shape(b, y) if b.chance(0.5) else y
    for _ in range(2):
        y = b.op("Squeeze", y, axes=[b.pick(*[axis for axis, n in enumerate(y.shape) if n == 1] or [0])])
    return y


def transpose(b: Builder, x: Value) -> Value:
    return b.op("Transpose", x, perm=some_order(b, x.rank) if b.chance(0.85) else None)


def transposes_around_reshape(b: Builder, x: Value) -> Value:
    y = b.op("Reshape", transpose(b, floats(b, x, [4])), [0, 0, -1])
    return b.op("Transpose", y, perm=b.pick([1, 0, 2], [1, 0, 2], [0, 2, 1]))


def reduce(b: Builder, x: Value) -> Value:
    axes, keep = some_axes(b, x.rank), b.pick(0, 1)
    if b.chance(0.25) and not x.is_rounded:
        axes = axes[:1]
        y = b.op(b.pick("ArgMax", "ArgMin"), x, axis=axes[0], keepdims=keep)
    else:
        op = b.pick("ReduceMean", "ReduceSum", "ReduceMax", "ReduceMin", "ReduceL1", "ReduceL2", "ReduceSumSquare")
        y = b.op(op, x, axes=axes if b.chance(0.9) else None, keepdims=keep)
    return y if b.chance(0.5) else b.op("Squeeze" if keep else "Unsqueeze", y, axes=axes)


def gated(b: Builder, x: Value) -> Value:
    """By a value for each item and channel, as in a squeeze-and-excite block."""
    shape = [n if b.chance(0.5) else 1 for n in x.shape]
    gate = b.input(shape, x.dtype) if b.chance(0.5) else reshaped(b, b.input(b.shuffled(shape), x.dtype), shape)
    return b.either_way(b.pick("Mul", "Add"), x, gate)


def leaky(b: Builder, x: Value) -> Value:
    return b.op("PRelu", x, b.weights([1 if is_symbolic(n) else n for n in x.shape[b.pick(0, 1, -1) :]], x.dtype))


def first_part(b: Builder, x: Value) -> Value:
    axis = some_axis(b, x.rank)
    if x.shape[axis] < 2 or is_symbolic(x.shape[axis]):
        raise Invalid
    first, rest = b.several("Split", 2, x, axis=axis, split=[1, x.shape[axis] - 1])
    transpose(b, rest)
    return first


PASSED_BY_TRANSPOSES: list[Motif] = [
    *[elementwise.with_constant, elementwise.unary, elementwise.binary, elementwise.clamp, elementwise.choose],
    *[elementwise.quantize, slicing.pad, slicing.cut, slicing.concat, slicing.pieces, reduce, gated, leaky],
    first_part,
    lambda b, x: b.op(b.pick("Softmax", "LogSoftmax"), x, axis=some_axis(b, x.rank)),
]


def in_other_layout(b: Builder, x: Value) -> Value:
    x = x if x.rank >= 2 else floats(b, x, [2, 3, 4])
    perm = some_order(b, x.rank)
    y = b.op("Transpose", x, perm=perm)
    for _ in range(b.pick(1, 1, 2, 3)):
        y = b.pick(*PASSED_BY_TRANSPOSES)(b, y)
    return b.op("Transpose", y, perm=np.argsort(perm).tolist())


def quantized_weights(b: Builder, x: Value) -> Value:
    shape, axis = [b.pick(1, 2, 3) for _ in range(b.pick(2, 3))], b.pick(0, 1)
    each = [shape[axis]] if b.opset >= 13 and b.chance(0.5) else []
    scale = b.constant(np.abs(small_numbers(b.numbers, each, F32)) + 0.25, F32)
    zero = b.weights(each, I8) if b.chance(0.7) else None
    w = b.op("DequantizeLinear", b.weights(shape, I8), scale, zero, axis=spelled(b, axis, len(shape)) if each else None)
    return transpose(b, w) if b.chance(0.6) else b.op("Reshape", w, regrouped(b, w.shape))


def expand(b: Builder, x: Value) -> Value:
    x = x if 1 in x.shape or b.chance(0.3) else b.input([b.pick(n, 1) for n in x.shape], x.dtype)
    wide = [b.pick(1, 2, 3, 5) if n == 1 else n for n in [1] * b.pick(0, 0, 1) + list(x.shape)]
    like = b.input(wide, x.dtype)
    y = x
    for _ in range(b.pick(1, 1, 2)):
        y = b.op("Expand", y, computed_sizes(b, [n if b.chance(0.8) else 1 for n in wide], like))
    match b.pick("beside", "beside", "constant", "masked", "alone"):
        case "beside":
            return b.either_way(b.pick("Add", "Sub", "Mul", "Max"), y, like)
        case "constant":
            return b.either_way(b.pick("Add", "Sub", "Mul"), y, b.weights(b.pick([], broadcastable(b, y)), y.dtype))
        case "masked":
            return b.op("Where", b.op("Cast", y, to=code_of(BOOL)), -3, y)
    return y


def fill(b: Builder, x: Value) -> Value:
    dtype = b.pick(x.dtype, x.dtype, F32, I64, BOOL)
    if x.rank == 0:
        raise Invalid
    value = None if dtype == F32 and b.chance(0.4) else numpy_helper.from_array(small_numbers(b.numbers, [1], dtype))
    y = b.op("ConstantOfShape", computed_sizes(b, [b.pick(n, n, 1) for n in x.shape], x), value=value)
    y = y if dtype == x.dtype else b.op("Cast", y, to=code_of(x.dtype))
    return b.either_way(b.pick("Add", "Sub", "Mul", "Min"), x if b.chance(0.8) else reduce(b, x), y)


MOTIFS: list[Motif] = [
    *[views, in_other_layout] * 4,
    *[view, transpose, expand, reduce, of_hidden_shape] * 2,
    *[extra_axis, two_squeezes, transposes_around_reshape, quantized_weights, fill],
]

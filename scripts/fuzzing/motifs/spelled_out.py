"""Activations and normalisations that ONNX has an op for, written with simpler ones."""

import math

import numpy as np

from fuzzing.builder import Builder
from fuzzing.motifs.parts import Motif, floats, reshaped, scaled, spelled
from fuzzing.values import F16, F32, Value, code_of

ANY_RANK = range(5)


def power(b: Builder, x: Value, n: int) -> Value:
    return x if n == 1 else b.op("Pow", x, n) if b.chance(0.5) else b.either_way("Mul", power(b, x, n - 1), x)


def scaled_product(b: Builder, x: Value, gate: Value, factor: float) -> Value:
    if b.chance(0.33):
        return scaled(b, b.either_way("Mul", x, gate), factor)
    first, second = b.shuffled([x, gate])
    return b.either_way("Mul", scaled(b, first, factor), second)


def gelu(b: Builder, x: Value) -> Value:
    x = floats(b, x, ANY_RANK)
    root = math.sqrt(2 / math.pi)
    if b.chance(0.5):
        gate = b.op("Erf", scaled(b, x, math.sqrt(0.5)))
    elif b.chance(0.5):
        gate = b.op("Tanh", b.op("Mul", b.either_way("Add", x, b.op("Mul", power(b, x, 3), 0.044715)), root))
    else:
        inner = b.op("Add", b.op("Mul", power(b, x, 2), 0.044715), 1)
        gate = b.op("Tanh", b.either_way("Mul", b.op("Mul", x, root), inner))
    return scaled_product(b, x, b.either_way("Add", gate, 1), 0.5)


def clipped(b: Builder, x: Value, top: float) -> Value:
    match b.pick("clip", "clip", "relu first", "relu last", "max"):
        case "clip":
            return b.op("Clip", x, min=0.0, max=top)
        case "relu last":
            return b.op("Relu", b.op("Min", x, top))
        case "relu first":
            return b.op("Min", b.op("Relu", x), top)
    return b.op("Min", b.op("Max", x, 0), top)


def hard_gate(b: Builder, x: Value) -> Value:
    x = b.op("Mul", floats(b, x, ANY_RANK), 3) if b.chance(0.5) else floats(b, x, ANY_RANK)
    match b.pick("sigmoid", "swish", "op", "line"):
        case "sigmoid":
            return scaled(b, clipped(b, b.op("Add", x, 3) if b.chance(0.6) else x, 6.0), 1 / 6)
        case "swish":
            return scaled_product(b, x, clipped(b, b.op("Add", x, 3), 6.0), 1 / 6)
        case "op":
            return b.either_way("Mul", x, b.op("HardSigmoid", x, alpha=b.pick(1 / 6, 1 / 6, None)))
    return clipped(b, b.either_way("Add", scaled(b, x, b.pick(0.2, -0.5, 2)), 0.5), 1.0)


def soft_gate(b: Builder, x: Value) -> Value:
    x = floats(b, x, ANY_RANK)
    if b.chance(0.4):
        return b.either_way("Mul", x, b.op("Tanh", b.op("Softplus", x)))
    return b.either_way("Mul", x, b.op("Sigmoid", b.either_way("Mul", x, b.pick(1.702, -1)) if b.chance(0.5) else x))


def over_root(b: Builder, x: Value, variance: Value) -> Value:
    if b.chance(0.2):
        return b.either_way("Mul", x, b.op("Pow", variance, -0.5))
    root = b.op("Sqrt", variance)
    if b.chance(0.5):
        return b.op("Div", x, root)
    return b.either_way("Mul", x, b.op("Reciprocal", root) if b.chance(0.5) else b.op("Div", 1, root))


def affine(b: Builder, y: Value, shape: list[int]) -> Value:
    for op in ("Mul", "Add"):
        if b.chance(0.75):
            own = b.pick(shape, shape, shape, [1, *shape], shape[1:], [*shape[1:], 1])
            y = b.either_way(op, y, b.weights(own, y.dtype) if b.chance(0.8) else b.input(own, y.dtype))
    return y


def norm(b: Builder, x: Value) -> Value:
    count = b.pick(1, 1, 2)
    x = floats(b, x, [2, 3, 4], static=range(-count, 0) if b.chance(0.9) else [])
    axes = b.shuffled([spelled(b, axis, x.rank) for axis in range(x.rank - count, x.rank)])
    is_widened = x.dtype == F16 and b.chance(0.7)
    y = b.op("Cast", x, to=code_of(F32)) if is_widened else x
    if b.chance(0.55):
        y = b.op("Sub", y, b.op("ReduceMean", y, axes=axes))
    # A large epsilon shows if it is lost, and keeps a row of equal numbers from magnifying their rounding.
    y = over_root(b, y, b.either_way("Add", b.op("ReduceMean", power(b, y, 2), axes=axes), b.pick(0.25, 0.1)))
    return affine(b, b.op("Cast", y, to=code_of(F16)) if is_widened else y, list(x.shape[-count:]))


def group_norm(b: Builder, x: Value) -> Value:
    x = floats(b, x, [3, 4], static=[1])
    groups = b.pick(*(n for n in (1, 2, 2, 3, 4) if math.prod(x.shape[1 : b.pick(2, 2, 2, 3)]) % n == 0))
    grouped = b.op("Reshape", x, [b.pick(0, 0, 0, 1), groups, -1])
    if b.chance(0.5):
        scale, bias = b.constant(np.ones(groups), x.dtype), b.constant(np.zeros(groups), x.dtype)
    else:
        scale, bias = b.weights([groups], x.dtype), b.weights([groups], x.dtype)
    y = reshaped(b, b.op("InstanceNormalization", grouped, scale, bias, epsilon=0.25), x.shape)
    return affine(b, y, [x.shape[1], *[1] * (x.rank - 2)])


MOTIFS: list[Motif] = [*[gelu, hard_gate, norm] * 2, norm, soft_gate, group_norm]

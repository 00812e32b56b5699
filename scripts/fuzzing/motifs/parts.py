"""What all motifs are made of: inputs, partners, axes, and sizes that are computed where they must be."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from fuzzing.builder import Builder
from fuzzing.values import F16, F32, F64, I32, I64, SYMBOLIC_SIZES, DType, Invalid, Value, is_symbolic

Motif = Callable[[Builder, Value], Value]


def some_size(b: Builder) -> int:
    return 0 if b.chance(0.01) else b.pick(*SYMBOLIC_SIZES[:2]) if b.chance(0.3) else b.pick(1, 2, 2, 3, 3, 4)


def some_float(b: Builder) -> DType:
    return F32 if b.chance(0.8) else b.pick(F16, F16, F64)


def some_input(b: Builder, rank: int) -> Value:
    return b.input([some_size(b) for _ in range(rank)], some_float(b) if b.chance(0.88) else b.pick(I32, I64))


def floats(b: Builder, x: Value, ranks: Sequence[int], static: Sequence[int] = (), dtype: DType | None = None) -> Value:
    """`x` if it is a float of such a rank whose `static` axes are so, or else a new input that is."""
    fits = x.dtype.kind == "f" and x.rank in ranks and (dtype is None or x.dtype == dtype)
    if fits and all(x.shape[axis] > 0 and not is_symbolic(x.shape[axis]) for axis in static):
        return x
    shape = [some_size(b) for _ in range(b.pick(*ranks))]
    for axis in static:
        shape[axis] = b.pick(1, 2, 2, 3, 4, 4)
    return b.input(shape, dtype or some_float(b))


def spelled(b: Builder, axis: int, rank: int) -> int:
    return axis - rank if b.opset >= 11 and b.chance(0.35) else axis


def some_axes(b: Builder, rank: int) -> list[int]:
    if rank == 0:
        raise Invalid
    axes = [spelled(b, axis, rank) for axis in b.random.sample(range(rank), b.random.randint(1, min(rank, 2)))]
    return axes if b.opset >= 11 else sorted(axes)  # The older inference of Squeeze takes them to be in order.


def some_axis(b: Builder, rank: int) -> int:
    return some_axes(b, rank)[0]


def some_order(b: Builder, rank: int) -> list[int]:
    return b.shuffled(range(rank))


def broadcastable(b: Builder, x: Value) -> list[int]:
    """A constant's shape that suits `x` at every size. It may widen the result."""
    own = [1 if is_symbolic(n) else n for n in x.shape]
    per_channel = [n if axis == 1 else 1 for axis, n in enumerate(own)]
    mixed = [n if b.chance(0.5) else 2 if size == 1 else 1 for n, size in zip(own, x.shape, strict=True)]
    return b.pick([], [], [1], per_channel, per_channel[1:], own[-1:], own[-1:], mixed, [1] * (x.rank + 1))


def partner(b: Builder, x: Value) -> Value:
    """Another value like `x`: one that exists, a new input, or a constant."""
    if b.chance(0.6):
        return b.twin(x)
    is_static = not any(map(is_symbolic, x.shape))
    return b.weights(x.shape, x.dtype) if is_static and b.chance(0.4) else b.input(x.shape, x.dtype)


def scalar_size(b: Builder, x: Value, axis: int) -> Value:
    if b.chance(0.8):
        return b.op("Gather", b.op("Shape", x), b.constant(spelled(b, axis % x.rank, x.rank), I64))
    return b.op("Squeeze", listed_size(b, x, axis), axes=[0])


def listed_size(b: Builder, x: Value, axis: int) -> Value:
    axis %= x.rank
    if b.opset >= 15 and b.chance(0.4):
        return b.op("Shape", x, start=spelled(b, axis, x.rank), end=axis + 1)
    match b.pick("list", "slice", "scalar"):
        case "list":
            return b.op("Gather", b.op("Shape", x), [axis])
        case "slice":
            return b.op("Slice", b.op("Shape", x), starts=[axis], ends=[axis + 1], axes=b.pick(None, [0]))
    return b.op("Unsqueeze", scalar_size(b, x, axis), axes=[0])


def computed_size(b: Builder, size: int, like: Value) -> Value:
    """`[size]`, read from a value that has it, or multiplied together from what does."""
    holders = [like] if size in like.shape and b.chance(0.7) else [v for v in b.inputs + b.results if size in v.shape]
    if holders and (is_symbolic(size) or b.chance(0.2)):
        holder = b.pick(*holders)
        return listed_size(b, holder, holder.shape.index(size))
    for prime in SYMBOLIC_SIZES:
        if size > prime and size % prime == 0:
            return b.either_way("Mul", computed_size(b, prime, like), computed_size(b, size // prime, like))
    return b.constant([size], I64)


def hidden(b: Builder, sizes: Value) -> Value:
    """The same integers, where inference cannot follow them."""
    noise = b.input([1], I64)
    zero = b.exactly("Sub", noise, b.exactly("Max", noise, noise))
    return replace(b.exactly("Add", sizes, zero), data=sizes.data)


def computed_sizes(b: Builder, sizes: Sequence[int], like: Value) -> Value:
    if not sizes:
        return b.constant([], I64)
    if tuple(sizes) == like.shape and b.chance(0.6):
        return b.op("Shape", like)
    joined = b.op("Concat", *(computed_size(b, size, like) for size in sizes), axis=0)
    return hidden(b, joined) if b.opset >= 12 and b.chance(0.08) else joined


def reshaped(b: Builder, x: Value, shape: Sequence[int]) -> Value:
    """A Reshape in one of the ways that exporters write it."""
    copied = [0 if x.shape[axis : axis + 1] == (n,) and (is_symbolic(n) or b.chance(0.3)) else n
              for axis, n in enumerate(shape)]  # fmt: skip
    if sum(map(is_symbolic, copied)) <= 1 and b.chance(0.6):
        return b.op("Reshape", x, [-1 if is_symbolic(n) else n for n in copied])
    target = list(shape)
    if target and b.chance(0.3):
        target[b.random.randrange(len(target))] = -1
    allowzero = 1 if b.opset >= 14 and -1 not in target and b.chance(0.4) else None
    return b.op("Reshape", x, computed_sizes(b, target, x), allowzero=allowzero)


def split(b: Builder, x: Value, sizes: Sequence[int], axis: int) -> list[Value]:
    if len(set(sizes)) == 1 and b.chance(0.4):
        return b.several("Split", len(sizes), x, axis=axis, num_outputs=len(sizes) if b.opset >= 18 else None)
    return b.several("Split", len(sizes), x, axis=axis, split=list(sizes))


def scaled(b: Builder, x: Value, factor: float) -> Value:
    return b.either_way("Mul", x, factor) if b.chance(0.6) else b.op("Div", x, 1 / factor)

"""Slices, Splits, Concats, Pads, scatters and sequences."""

import numpy as np

from fuzzing.builder import Builder
from fuzzing.motifs.parts import Motif, floats, partner, some_axes, some_axis, spelled, split
from fuzzing.values import F32, I32, I64, OPEN_END, Invalid, Value, code_of, is_symbolic


def cut(b: Builder, x: Value) -> Value:
    for _ in range(b.pick(1, 2)):
        axes = some_axes(b, x.rank)
        steps = [b.pick(1, 1, 2, -1) for _ in axes] if b.opset >= 10 and b.chance(0.4) else None
        starts = [b.pick(0, 0, 0, 0, 1, 1, -1, -2, -9, -OPEN_END) for _ in axes]
        ends = [b.pick(OPEN_END, OPEN_END, 2**31 - 1, x.shape[axis], x.shape[axis], 2, 3, -1) for axis in axes]
        if steps:  # Runtimes disagree on an open end with a negative step.
            starts = [b.pick(-1, -1, 1, 9) if step < 0 else n for n, step in zip(starts, steps, strict=True)]
            ends = [b.pick(-OPEN_END, -9, 0) if step < 0 else n for n, step in zip(ends, steps, strict=True)]
        bounds = {"starts": starts, "ends": ends, "axes": axes if b.chance(0.9) else None, "steps": steps}
        if b.opset >= 10 and max(map(abs, starts + ends)) < 2**31 and b.chance(0.2):
            x = b.op("Slice", x, **{name: b.constant(items, I32) for name, items in bounds.items() if items})
        else:
            x = b.op("Slice", x, **bounds)
    return x


def pieces(b: Builder, x: Value) -> Value:
    axis = some_axis(b, x.rank)
    length = x.shape[axis]
    at = b.random.randint(0, length)
    if b.chance(0.5) and not is_symbolic(length):
        parts = split(b, x, b.pick([at, length - at], [at, length - at], [length], [1] * length or [0]), axis)
    else:
        bounds = [(b.pick(0, 0, 1), at), (at + b.chance(0.1), b.pick(length, OPEN_END))]
        parts = [b.op("Slice", x, starts=[start], ends=[end], axes=[axis]) for start, end in bounds]
    return b.op("Concat", *parts, axis=spelled(b, axis % x.rank, x.rank)) if b.chance(0.6) else b.pick(*parts)


def concat(b: Builder, x: Value) -> Value:
    axis = some_axis(b, x.rank)
    parts = [x, *(partner(b, x) for _ in range(b.random.randint(0, 2)))]
    if b.chance(0.3):
        shape = list(x.shape)
        shape[axis] = b.pick(0, 0, 1, 11)
        parts.append(b.input(shape, x.dtype))
    parts = b.shuffled(parts)
    y = b.op("Concat", *parts, axis=axis)
    if b.chance(0.3):
        return b.op("Concat", *b.shuffled([y, x]), axis=spelled(b, axis % x.rank, x.rank))
    sizes = [part.shape[axis] for part in parts]
    return b.pick(*split(b, y, sizes, axis)) if b.chance(0.3) and not any(map(is_symbolic, sizes)) else y


def pad(b: Builder, x: Value) -> Value:
    axes = some_axes(b, x.rank) if b.opset >= 18 and b.chance(0.3) else None
    amounts, first = b.pick(*[[0, 1, 1, 2]] * 6, [0, -1, 1], [0]), b.pick(2, 2, 2, 0)
    pads = [b.pick(*amounts) if axis % x.rank >= first else 0 for axis in (axes or list(range(x.rank))) * 2]
    return b.op("Pad", x, pads=pads, constant_value=b.pick(None, None, 0.0, -1.0), axes=axes)


def tile(b: Builder, x: Value) -> Value:
    return b.op("Tile", x, [1 + b.chance(0.2) for _ in x.shape])


def resize(b: Builder, x: Value) -> Value:
    x = floats(b, x, [4], dtype=F32)
    scales = b.constant([1, 1, b.pick(1, 1, 1.25), b.pick(1, 1, 2)], F32)
    if b.opset < 11:
        return b.op("Resize", x, scales)
    coordinates = b.pick(None, "asymmetric", "align_corners", "pytorch_half_pixel")
    roi = b.constant([], F32) if b.opset < 13 else None
    rounding = b.pick(None, "floor", "ceil")
    return b.op("Resize", x, roi, scales, coordinate_transformation_mode=coordinates, nearest_mode=rounding)


def scatter(b: Builder, x: Value) -> Value:
    depth = b.pick(1, 2)
    x = floats(b, x, [2, 3], static=range(depth))
    positions = np.moveaxis(np.indices(x.shape[:depth]), 0, -1)
    return b.op("ScatterND", x, b.constant(positions[:: b.pick(1, 1, -1)], I64), partner(b, x))


def sequence_op(b: Builder, op: str, like: Value, *operands: Value, **attributes: int) -> Value:
    """A node whose one result is described by `like`, which for a sequence is one of its elements."""
    if b.opset < 11:
        raise Invalid
    result = b.value(like.dtype, like.shape, *operands)
    b.add(op, operands, [result], **attributes)
    return result


def read_sequence(b: Builder, items: Value, length: int) -> Value:
    if b.chance(0.3):
        b.results.append(sequence_op(b, "SequenceLength", b.value(I64, []), items))
    position = b.constant(b.random.randrange(-length, length), I64)
    b.results.append(sequence_op(b, "SequenceAt", items, items, position))
    return b.results[-1]


def built_sequence(b: Builder, x: Value) -> Value:
    length = b.pick(0, 1, 2, 3)
    if length:
        items = sequence_op(b, "SequenceConstruct", x, x, *(partner(b, x) for _ in range(length - 1)))
    else:
        items = sequence_op(b, "SequenceEmpty", x, dtype=code_of(x.dtype))
    for _ in range(b.random.randint(0 if length else 1, 2)):
        position = [b.constant(b.random.randrange(-length, length), I64)] if length and b.chance(0.6) else []
        if length > 1 and b.chance(0.5):
            items, length = sequence_op(b, "SequenceErase", x, items, *position), length - 1
        else:
            items, length = sequence_op(b, "SequenceInsert", x, items, partner(b, x), *position), length + 1
    if x.rank == 0 or b.chance(0.6):
        return read_sequence(b, items, length)
    axis, stacks = b.random.randrange(x.rank), b.chance(0.3)
    shape = list(x.shape)
    shape[axis : axis + 1] = [length, shape[axis]] if stacks else [length * shape[axis]]
    like = b.value(x.dtype, shape)
    b.results.append(sequence_op(b, "ConcatFromSequence", like, items, axis=axis, new_axis=int(stacks)))
    return b.results[-1]


def split_sequence(b: Builder, x: Value) -> Value:
    axis = some_axis(b, x.rank)
    shape, keeps = list(x.shape), b.chance(0.6)
    if 0 in shape:
        raise Invalid
    step = b.pick(1, 2) if keeps and shape[axis] % 2 == 0 else 1
    length, shape[axis] = shape[axis] // step, step
    if not keeps:
        del shape[axis]
    sizes = [b.constant(b.pick(step, [step] * length), I64)] if step > 1 or (keeps and b.chance(0.5)) else []
    items = sequence_op(b, "SplitToSequence", b.value(x.dtype, shape), x, *sizes, axis=axis, keepdims=int(keeps))
    return read_sequence(b, items, length)


MOTIFS: list[Motif] = [*[cut, pieces, concat] * 3, pad, tile, resize, scatter, *[built_sequence, split_sequence] * 2]

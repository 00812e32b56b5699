"""Turns a match into a near miss, by one small change to a node that is about to be built."""

import random
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fuzzing.values import Array, Operand

SIBLINGS = [
    ["Add", "Sub", "Mul", "Sum"],
    ["Mul", "Div"],
    ["Min", "Max"],
    ["And", "Or", "Xor"],
    ["Less", "LessOrEqual", "Greater", "GreaterOrEqual", "Equal"],
    ["Relu", "Abs", "Neg", "Identity", "LeakyRelu"],
    ["Sigmoid", "Tanh", "Erf", "Softplus", "Softsign", "HardSigmoid"],
    ["Sin", "Cos"],
    ["ReduceMean", "ReduceSum", "ReduceMax", "ReduceMin", "ReduceL1"],
    ["Softmax", "LogSoftmax"],
    ["GlobalAveragePool", "GlobalMaxPool"],
    ["Squeeze", "Unsqueeze"],
]

# Options that patterns seldom mention, away from their defaults.
RARE_OPTIONS: dict[str, list[dict[str, Any]]] = {
    "ArgMax": [{"select_last_index": 1}],
    "AveragePool": [{"ceil_mode": 1}, {"count_include_pad": 1}],
    "BatchNormalization": [{"momentum": 0.5}],
    "Gather": [{"axis": 1}],
    "Gemm": [{"alpha": 0.5}, {"beta": 2.0}, {"transA": 1}, {"transB": 1}],
    "HardSigmoid": [{"beta": 0.25}],
    "MaxPool": [{"ceil_mode": 1}],
    "Pad": [{"mode": "edge"}, {"constant_value": 1.0}],
    "ReduceMax": [{"keepdims": 0}],
    "ReduceMean": [{"keepdims": 0}, {"noop_with_empty_axes": 1}],
    "ReduceSum": [{"keepdims": 0}, {"noop_with_empty_axes": 1, "axes": None}],
    "Reshape": [{"allowzero": 1}],
    "ScatterND": [{"reduction": "add"}],
    "Shape": [{"start": 1}, {"end": -1}],
    "Softmax": [{"axis": 1}],
}

POSITIONS = ["axis", "axes", "starts", "ends", "start", "end", "perm", "split"]


@dataclass(frozen=True)
class Call:
    op: str
    operands: tuple[Operand | Array, ...]
    options: dict[str, Any]


def with_operand(call: Call, at: int, operand: Operand | Array) -> Call:
    return replace(call, operands=(*call.operands[:at], operand, *call.operands[at + 1 :]))


def moved(dice: random.Random, position: Any, may_be_negative: bool) -> Any:
    """An axis or a bound that is off by one, or a list of them with one such, or with two swapped."""
    if isinstance(position, int):
        other = position + dice.choice([-1, 1]) if position < 2**31 - 1 else -1
        return other if may_be_negative else abs(other)
    items = list(position)
    if items:
        i, j = dice.randrange(len(items)), dice.randrange(len(items))
        items[i], items[j] = (items[j], items[i]) if i != j else (moved(dice, items[i], may_be_negative),) * 2
    return items


def other_constant(dice: random.Random, data: Array, rank: int) -> Array:
    """One element is another, or there are more axes, which broadcasting hands on."""
    if dice.random() < 0.4 or data.size == 0:
        wider = np.stack([data] * dice.choice([1, 1, 2]))
        return wider.reshape(len(wider), *[1] * dice.randint(0, max(0, rank - data.ndim)), *data.shape)
    other = data.copy()
    at = dice.randrange(data.size)
    old = other.flat[at]
    if data.dtype.kind == "f":
        other.flat[at] = dice.choice([old * 0.9375, -old, old + 1, old / 2])
    else:
        other.flat[at] = old ^ data.dtype.type(1)
    return other


def slipped_op(dice: random.Random, call: Call, opset: int) -> list[Call]:
    """The near misses that need no new operand."""
    calls = [replace(call, op=dice.choice(ops)) for ops in SIBLINGS if call.op in ops]
    if call.op in RARE_OPTIONS:
        calls.append(replace(call, options=call.options | dice.choice(RARE_OPTIONS[call.op])))
    if len(call.operands) >= 2:
        calls.append(replace(call, operands=(*call.operands[:-2], call.operands[-1], call.operands[-2])))
    for name, option in call.options.items():
        if name in POSITIONS and isinstance(option, int | list):
            other = moved(dice, option, may_be_negative=opset >= 11 and name not in ("perm", "split"))
            calls.append(replace(call, options=call.options | {name: other}))
    return calls

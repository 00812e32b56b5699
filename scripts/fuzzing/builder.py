"""Builds a random ONNX graph node by node. Every value has a known type and shape, so nearly every node is valid."""

import math
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import onnx
from onnx import helper, numpy_helper

from fuzzing.inference import infer, is_rounded
from fuzzing.slips import Call, other_constant, slipped_op, with_operand
from fuzzing.values import I64, Array, DType, Invalid, Operand, Value, bits_of, small_numbers

T = TypeVar("T")


class Builder:
    def __init__(self, seed: int, opsets: Sequence[int]) -> None:
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.opset = self.random.choice(opsets)
        self.slip_rate = self.pick(0, 0.03, 0.06, 0.15)
        self.constant_node_rate = self.pick(0, 0, 0.3, 1)
        self.inputs: list[Value] = []
        self.initializers: list[Value] = []
        self.functions: list[onnx.FunctionProto] = []
        # Those of the scope that is being built, and the results that it can see.
        self.nodes: list[onnx.NodeProto] = []
        self.results: list[Value] = []
        self.unreadable: set[str] = set()
        self.never_overridable: set[str] = set()
        self.depth = 0
        self.names = 0

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, *choices: T) -> T:
        return self.random.choice(choices)

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return self.random.sample(items, len(items))

    def value(self, dtype: DType, shape: Sequence[int], *sources: Value) -> Value:
        """A value with a new name, as precise as the least precise of its sources."""
        self.names += 1
        bits = min([bits_of(dtype), *(source.float_bits for source in sources)])
        is_float = dtype.kind == "f"
        return Value(f"v{self.names}", dtype, tuple(shape), bits, is_float and any(s.is_rounded for s in sources))

    def input(self, shape: Sequence[int], dtype: DType) -> Value:
        self.inputs.append(self.value(dtype, shape))
        return self.inputs[-1]

    def constant(self, data: Any, dtype: DType | None = None) -> Value:
        array = np.asarray(data).astype(dtype) if dtype else np.asarray(data)
        is_odd = array.dtype.kind == "f" and bool(np.any(np.modf(np.modf(array)[0] * 128)[0]))
        value = replace(self.value(array.dtype, array.shape), data=array, is_rounded=is_odd)
        if self.chance(self.constant_node_rate) and (self.opset >= 9 or array.dtype.kind == "f"):
            self.nodes.append(helper.make_node("Constant", [], [value.name], value=numpy_helper.from_array(array)))
        else:
            self.initializers.append(value)
        return value

    def weights(self, shape: Sequence[int], dtype: DType) -> Value:
        return self.constant(small_numbers(self.numbers, shape, dtype))

    def twin(self, x: Value) -> Value:
        """A visible value of the same type and shape, which may be `x`."""
        return self.pick(x, *(v for v in self.readable() + self.inputs if (v.shape, v.dtype) == (x.shape, x.dtype)))

    def readable(self) -> list[Value]:
        return [v for v in self.results if v.name not in self.unreadable]

    @contextmanager
    def dead_end(self) -> Iterator[None]:
        """What is built here may become an output, but no later motif takes it up."""
        first = len(self.results)
        try:
            yield
        finally:
            self.unreadable.update(v.name for v in self.results[first:])

    @contextmanager
    def scope(self) -> Iterator[list[onnx.NodeProto]]:
        """Collects the nodes of a body, whose results nothing outside it sees."""
        outer = self.nodes, self.results
        self.nodes, self.results = [], list(self.results)
        self.depth += 1
        try:
            yield self.nodes
        finally:
            self.nodes, self.results = outer
            self.depth -= 1

    def add(self, op: str, operands: Sequence[Value | None], results: Sequence[Value], **attributes: Any) -> None:
        """A node as it is given, whose results the caller has worked out."""
        names = [operand.name if operand else "" for operand in operands]
        self.nodes.append(helper.make_node(op, names, [result.name for result in results], **attributes))

    def op(self, op: str, *operands: Operand, **options: Any) -> Value:
        return self.several(op, 1, *operands, **options)[0]

    def exactly(self, op: str, *operands: Operand) -> Value:
        """Never a near miss."""
        return self.build(Call(op, operands, {}), 1)[0]

    def either_way(self, op: str, a: Operand, b: Operand) -> Value:
        return self.op(op, *self.shuffled([a, b]))

    def several(self, op: str, count: int, *operands: Operand, **options: Any) -> list[Value]:
        """The results of this node or, now and then, of a near miss."""
        call = Call(op, operands, options)
        if self.chance(self.slip_rate):
            with suppress(Invalid):
                return self.build(self.slipped(call), count)
        return self.build(call, count)

    def slipped(self, call: Call) -> Call:
        calls = [call, *slipped_op(self.random, call, self.opset)]
        rank = max((x.rank for x in call.operands if isinstance(x, Value)), default=0)
        for at, operand in enumerate(call.operands):
            if isinstance(operand, Value) and operand.data is None:
                calls.append(with_operand(call, at, self.twin(operand)))
            elif (data := elements(operand, call)) is not None:
                calls.append(with_operand(call, at, other_constant(self.random, data, rank if broadcasts(call) else 0)))
        return self.pick(call, *(other for other in calls[1:] if not reads_rounded_near_pole(other)))

    def build(self, call: Call, count: int) -> list[Value]:
        """Each option becomes an attribute or a constant input, as the opset has it."""
        if not onnx.defs.has(call.op, self.opset):
            raise Invalid
        schema = onnx.defs.get_schema(call.op, self.opset)
        operands = [x if x is None or isinstance(x, Value) else self.constant(elements(x, call)) for x in call.operands]
        ports, attributes = [port.name for port in schema.inputs], {}
        for name, option in call.options.items():
            if option is None:
                continue
            if name in ports:
                operands += [None] * (ports.index(name) + 1 - len(operands))
                operands[ports.index(name)] = (
                    option if isinstance(option, Value) else self.constant(elements(option, call))
                )
            elif isinstance(option, Value) or option == []:
                raise Invalid
            else:
                attributes["value" if name == "constant_value" else name] = option
        while operands and operands[-1] is None:
            operands.pop()
        given = [operand for operand in operands if operand]
        names = [operand.name if operand else "" for operand in operands]
        node = helper.make_node(call.op, names, [f"result{i}" for i in range(count)], **attributes)
        results = []
        for i, (dtype, shape, data) in enumerate(infer(schema, node, given, self.opset)):
            result = self.value(dtype, shape, *given)
            results.append(replace(result, data=data, is_rounded=is_rounded(call.op, given, result)))
            node.output[i] = result.name
        self.nodes.append(node)
        self.results += results
        return results


def reads_rounded_near_pole(call: Call) -> bool:
    """Unlike in a motif, a divisor or radicand of a near miss may be close to 0, where its last digit decides."""
    operand = call.operands[-1] if call.op in ("Div", "Log", "Reciprocal", "Sqrt") else None
    return isinstance(operand, Value) and operand.is_rounded


def broadcasts(call: Call) -> bool:
    return call.op in ("Add", "Sub", "Mul", "Div", "Pow", "Min", "Max", "Sum", "Where", "And", "Or", "Equal")


def elements(operand: Operand | Array, call: Call) -> Array | None:
    if operand is None or isinstance(operand, np.ndarray):
        return operand
    if isinstance(operand, Value):
        return operand.data
    if isinstance(operand, list):
        return np.array(operand, I64)
    typed = [x.dtype for x in call.operands[call.op == "Where" :] if isinstance(x, Value)]
    if not typed or (typed[0].kind != "f" and not math.isfinite(operand)):
        raise Invalid
    return np.array(operand if typed[0].kind == "f" else int(operand)).astype(typed[0])

"""Puts other motifs into the bodies of If, Loop and Scan, and into local functions. All read values from outside."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import onnx
from onnx import helper

from fuzzing.builder import Builder
from fuzzing.motifs.parts import Motif, scalar_size
from fuzzing.values import BOOL, I64, Invalid, Value, type_of


def declared(b: Builder, value: Value) -> onnx.ValueInfoProto:
    return helper.make_value_info(value.name, type_of(value.dtype, [None] * value.rank if b.chance(0.7) else None))


def yielded(b: Builder, value: Value) -> Value:
    """A body's output must be made by one of its own nodes, and be no other output."""
    if b.nodes and value.name in b.nodes[-1].output and b.chance(0.7):
        return value
    result = b.value(value.dtype, value.shape, value)
    b.add("Identity", [value], [result])
    return result


def body(
    b: Builder, nodes: list[onnx.NodeProto], inputs: Sequence[onnx.ValueInfoProto], outputs: Sequence[Value]
) -> onnx.GraphProto:
    graph = helper.make_graph([], "body", inputs, [declared(b, value) for value in outputs])
    for node in nodes:
        if node.op_type == "Constant" and b.opset >= 10 and b.chance(0.5):
            graph.initializer.append(node.attribute[0].t)
            graph.initializer[-1].name = node.output[0]
        else:
            graph.node.append(node)
    return graph


def condition(b: Builder, x: Value) -> Value:
    if x.rank > 0 and b.chance(0.35):
        return b.op(b.pick("Equal", "Greater"), scalar_size(b, x, -1), b.pick(0, 1, x.shape[-1]))
    return b.constant(b.chance(0.5)) if b.chance(0.5) else b.input([], BOOL)


def branch(b: Builder, x: Value, inner: Motif) -> Value:
    chosen = condition(b, x)
    with b.scope() as nodes:
        first = yielded(b, inner(b, x))
    with b.scope() as other_nodes:
        # The other side uses the same name. From opset 11 it may have other sizes.
        other = x
        if (x.shape, x.dtype) != (first.shape, first.dtype) or b.chance(0.3):
            other = b.input([1 if b.opset >= 11 and b.chance(0.1) else n for n in first.shape], first.dtype)
        second = replace(b.value(other.dtype, other.shape, other), name=first.name)
        b.add("Identity", [other], [second])
    then_branch, else_branch = b.shuffled([body(b, nodes, [], [first]), body(b, other_nodes, [], [second])])
    y = b.value(first.dtype, first.shape, first, second)
    b.add("If", [chosen], [y], then_branch=then_branch, else_branch=else_branch)
    b.results.append(y)
    return y


def loop(b: Builder, x: Value, inner: Motif) -> Value:
    """The carried value may grow, so what holds of its first shape must not be assumed in the body."""
    trips, grows = b.pick(1, 2, 2, 3), x.rank > 0 and b.chance(0.3)
    turn, going, carried = b.value(I64, []), b.value(BOOL, []), b.value(x.dtype, x.shape, x)
    with b.scope() as nodes:
        step = inner(b, b.pick(carried, carried, x))
        if grows:
            following = b.op("Concat", carried, x, axis=0)
            step = b.op("Size", step)
        else:
            following = b.op(b.pick("Neg", "Abs"), carried)
        following, scanned = yielded(b, following), yielded(b, step)
        again = b.value(BOOL, [])
        b.add("Identity", [going], [again])
    counters = [helper.make_value_info(value.name, type_of(value.dtype, [])) for value in (turn, going)]
    graph = body(b, nodes, [*counters, declared(b, carried)], [again, following, scanned])
    last = b.value(x.dtype, [x.shape[0] * (trips + 1), *x.shape[1:]] if grows else x.shape, following)
    stacked = b.value(scanned.dtype, [trips, *scanned.shape], scanned)
    count, starts = b.constant(trips, I64), b.constant(True)
    if scanned.rank > 0:  # With no iteration, ONNX Runtime gives 0 for each of its sizes that it cannot infer.
        b.never_overridable.add(starts.name)
    b.add("Loop", [count, starts, x], [last, stacked], body=graph)
    b.results += [last, stacked]
    return b.pick(last, stacked)


def scan(b: Builder, x: Value, inner: Motif) -> Value:
    if b.opset < 9 or x.rank == 0 or 0 in x.shape:
        raise Invalid
    row = b.value(x.dtype, x.shape[1:], x)
    with b.scope() as nodes:
        step = yielded(b, inner(b, row))
    y = b.value(step.dtype, [x.shape[0], *step.shape], step)
    b.add("Scan", [x], [y], body=body(b, nodes, [declared(b, row)], [step]), num_scan_inputs=1)
    b.results.append(y)
    return y


def free_names(nodes: Sequence[onnx.NodeProto]) -> list[str]:
    """What the nodes and their bodies read from outside, in order."""
    read: list[str] = []
    for node in nodes:
        read += node.input
        for graph in (attribute.g for attribute in node.attribute if attribute.HasField("g")):
            read += [
                name
                for name in free_names(graph.node)
                if name not in [x.name for x in [*graph.input, *graph.initializer]]
            ]
    made = {"", *(name for node in nodes for name in node.output)}
    return [name for name in dict.fromkeys(read) if name not in made]


def function(b: Builder, x: Value, inner: Motif) -> Value:
    """Called once or twice. One attribute may come from the caller, or from the function's default."""
    parameter = b.value(x.dtype, x.shape, x)
    with b.scope() as nodes:
        result = yielded(b, inner(b, parameter))
    parameters, name = free_names(nodes), f"F{len(b.functions)}"
    plain = [a for node in nodes for a in node.attribute if node.op_type != "Constant" and not a.HasField("g")]
    passed: list[onnx.AttributeProto] = []
    if plain and b.chance(0.6):
        attribute = b.pick(*plain)
        passed = [onnx.AttributeProto()]
        passed[0].CopyFrom(attribute)
        passed[0].name = "option"
        attribute.CopyFrom(onnx.AttributeProto(name=attribute.name, type=attribute.type, ref_attr_name="option"))
    defaults = passed if b.chance(0.4) else []
    opsets = [helper.make_opsetid("", b.opset), helper.make_opsetid("local", 1)]
    required = ["option"] if passed and not defaults else []
    b.functions.append(
        helper.make_function("local", name, parameters, [result.name], nodes, opsets, required, defaults)
    )
    for argument in [b.twin(x), x][b.pick(0, 1) :]:
        y = b.value(result.dtype, result.shape, result, argument)
        arguments = [argument.name if p == parameter.name else p for p in parameters]
        b.nodes.append(helper.make_node(name, arguments, [y.name], domain="local"))
        b.nodes[-1].attribute.extend([] if defaults else passed)
        b.results.append(y)
    return y


def folded(b: Builder, x: Value, inner: Motif) -> Value:
    """No scope, but a constant for the operand, so that the evaluator has to agree with the runtime."""
    return inner(b, b.weights(np.minimum(x.shape, 4).tolist(), x.dtype))


WRAPPERS = [branch, branch, loop, scan, function, function, folded, folded]

"""Rewrites ONNX, TensorFlow and MXNet graphs by rules. Calls release the GIL, and may run in many threads at once."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeAlias, TypedDict, TypeVar, overload

from . import _arguments, _core

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._arguments import Feed, Message, Names, Shapes, StrPath

__all__ = ["Error", "Match", "Rejected", "Result", "Rules", "find", "rewrite"]
__version__: str = _core.version

_Model_co = TypeVar("_Model_co", covariant=True)
_Message = TypeVar("_Message", bound="Message")
_RuleSources: TypeAlias = "StrPath | Rules | Iterable[StrPath | Rules]"


class Error(Exception):
    """Its text is the message that the command prints."""


class Rejected(Error):
    """The input was sound, and the answer is no: a `fail` rule, a mismatch, or rules that never settle."""


class Rules:
    """Rules that are in no file. `Rules.parse` makes them."""

    _text: bytes
    _name: bytes

    def __init__(self) -> None:
        raise TypeError("use Rules.parse(text); for a file, pass its path as `rules`")

    @classmethod
    def parse(cls, text: str, *, name: StrPath = "<rules>") -> Rules:
        """Raises Error if the text has a mistake. Messages call it `name`, and imports are looked for beside that."""
        rules = object.__new__(cls)
        rules._text, rules._name = _arguments.encoded(text), os.fsencode(name)
        _core.tests(_sources(rules))
        return rules

    def __repr__(self) -> str:
        return f"Rules.parse({self._text.decode('utf-8', 'surrogateescape')!r})"


@dataclass(frozen=True, kw_only=True)
class Result(Generic[_Model_co]):
    model: _Model_co = field(repr=False)
    counts: dict[str, int]
    """The rules that fired, in running order, and how often."""
    warnings: list[str]
    nodes_before: int
    nodes_after: int


@dataclass(frozen=True, kw_only=True)
class Match:
    node: str
    """The root's name, or else its first result's."""
    op: str
    nodes: list[str]
    """All the matched ones, in order."""
    bindings: dict[str, Any]
    """The pattern's variables. A value of the graph is its name here, and `**options` are a dict."""


class _Keywords(TypedDict, total=False):
    params: Mapping[str, object] | None
    enable: Names
    disable: Names
    input_shapes: Shapes | None
    outputs: Names
    opset: int | None
    verify: bool
    feed: Feed | None
    limits: Mapping[str, int] | None
    format: str | None
    weights: StrPath | None


def _sources(rules: _RuleSources) -> _core.Rules:
    sources = _core.Rules()
    for source in [rules] if isinstance(rules, str | os.PathLike | Rules) else rules:
        if isinstance(source, Rules):
            sources.add_text(source._text, source._name)
        else:
            sources.add_file(os.fsencode(source))
    return sources


# The message comes first: without protobuf's stubs its base is Any, so it would pass for a path too.
@overload
def rewrite(
    model: _Message,
    rules: _RuleSources = (),
    *,
    output: StrPath | None = None,
    to: None = None,
    **keywords: Unpack[_Keywords],
) -> Result[_Message]: ...
@overload
def rewrite(
    model: StrPath,
    rules: _RuleSources = (),
    *,
    output: StrPath,
    to: Literal["onnx"] | None = None,
    **keywords: Unpack[_Keywords],
) -> Result[Path]: ...
@overload
def rewrite(
    model: StrPath,
    rules: _RuleSources = (),
    *,
    output: None = None,
    to: Literal["onnx"] | None = None,
    **keywords: Unpack[_Keywords],
) -> Result[bytes]: ...
@overload
def rewrite(
    model: bytes,
    rules: _RuleSources = (),
    *,
    output: StrPath | None = None,
    to: Literal["onnx"] | None = None,
    **keywords: Unpack[_Keywords],
) -> Result[bytes]: ...
@overload
def rewrite(
    model: StrPath | bytes | Message,
    rules: _RuleSources = (),
    *,
    output: StrPath | None = None,
    to: Literal["onnx"] | None = None,
    **keywords: Unpack[_Keywords],
) -> Result[Any]: ...
def rewrite(
    model: StrPath | bytes | Message,
    rules: _RuleSources = (),
    *,
    output: StrPath | None = None,
    to: Literal["onnx"] | None = None,
    params: Mapping[str, object] | None = None,
    enable: Names = (),
    disable: Names = (),
    input_shapes: Shapes | None = None,
    outputs: Names = (),
    opset: int | None = None,
    verify: bool = False,
    feed: Feed | None = None,
    limits: Mapping[str, int] | None = None,
    format: str | None = None,
    weights: StrPath | None = None,
) -> Result[Any]:
    """Applies rules to a model, which stays as it is. The keywords are the command's flags.

    `rules` are paths, names in the shipped library, or `Rules`. A message or bytes comes back in the same kind, but a
    TensorFlow message that is converted comes back as bytes. A path comes back as bytes; with `output`, the file is
    written without loading the weights, and its path comes back. After an Error, nothing has been written.
    """
    message_format = _arguments.message_format(model)
    options = _arguments.reading_options(params, input_shapes, outputs, limits, format or message_format, weights)
    options.enable = _arguments.names(enable)
    options.disable = _arguments.names(disable)
    options.opset = None if opset is None else operator.index(opset)
    options.to = _arguments.encoded(to or "")
    options.verify = bool(verify)
    target = None if output is None else os.fsencode(output)
    stays_on_disk = target is not None and isinstance(model, str | os.PathLike)
    with _arguments.feed_path(feed) as options.feed:
        content, counts, warnings, before, after = _core.rewrite(
            _arguments.model_source(model), _sources(rules), options, target, not stays_on_disk
        )
    made: Any = content
    if target is not None and stays_on_disk:
        made = Path(os.fsdecode(target))
    elif message_format and (to or message_format) == message_format:
        made = type(model)()
        made.ParseFromString(content)
    return Result(model=made, counts=counts, warnings=warnings, nodes_before=before, nodes_after=after)


def find(
    pattern: str,
    model: StrPath | bytes | Message,
    *,
    rules: _RuleSources = (),
    params: Mapping[str, object] | None = None,
    input_shapes: Shapes | None = None,
    outputs: Names = (),
    limits: Mapping[str, int] | None = None,
    format: str | None = None,
    weights: StrPath | None = None,
) -> list[Match]:
    """The places that match the left side of a rule, with any `where`s. `rules` only lend their params and ops."""
    format = format or _arguments.message_format(model)
    options = _arguments.reading_options(params, input_shapes, outputs, limits, format, weights)
    found = _core.find(_arguments.encoded(pattern), _arguments.model_source(model), _sources(rules), options)
    return [Match(node=node, op=op, nodes=nodes, bindings=bindings) for node, op, nodes, bindings in found]

from typing import Any, final

version: str

@final
class Model:
    """A run takes its content, so it serves once."""

    @staticmethod
    def from_path(path: bytes, /) -> Model: ...
    @staticmethod
    def from_bytes(content: bytes, /) -> Model: ...

@final
class Rules:
    def add_file(self, path: bytes, /) -> Rules: ...
    def add_text(self, text: bytes, name: bytes, /) -> Rules: ...

@final
class Options:
    params: dict[bytes, bytes]
    enable: list[bytes]
    disable: list[bytes]
    input_shapes: dict[bytes, bytes]
    outputs: list[bytes]
    opset: int | None
    to: bytes
    verify: bool
    feed: bytes
    limits: dict[bytes, int]
    format: bytes
    weights: bytes

@final
class Test:
    @property
    def line(self) -> int: ...
    @property
    def title(self) -> str: ...
    def run(self) -> str: ...

def rewrite(
    model: Model, rules: Rules, options: Options, output: bytes | None, serializes: bool, /
) -> tuple[bytes, dict[str, int], list[str], int, int]: ...
def find(
    pattern: bytes, model: Model, rules: Rules, options: Options, /
) -> list[tuple[str, str, list[str], dict[str, Any]]]: ...
def tests(rules: Rules, /) -> list[Test]: ...

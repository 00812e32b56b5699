"""Collects the tests in `.rules` files.

pytest imports this in every run, so it stands apart from `graph_rewrite`, which loads only when there is such a test.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from graph_rewrite._core import Test


class RulesFile(pytest.File):
    def collect(self) -> Iterator[RulesTest]:
        from graph_rewrite import Error, _core

        try:
            tests = _core.tests(_core.Rules().add_file(os.fsencode(self.path)))
        except Error as error:
            raise self.CollectError(str(error)) from None
        seen = Counter[str]()
        for test in tests:
            # pytest splits a test's id at `::`.
            name = test.title.replace("::", ":") or "untitled"
            seen[name] += 1
            yield RulesTest.from_parent(self, name=name if seen[name] == 1 else f"{name} ({seen[name]})", test=test)


class RulesTest(pytest.Item):
    def __init__(self, *, test: Test, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.test = test

    def runtest(self) -> None:
        if remark := self.test.run():
            self.add_report_section("call", "remark", remark)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        from graph_rewrite import Error

        return str(excinfo.value) if isinstance(excinfo.value, Error) else super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.test.line - 1, self.name


def has_tests(path: Path) -> bool:
    """udev, Snakemake and others name their files `.rules` too."""
    try:
        return re.search(rb'(?m)^(?:\xef\xbb\xbf|[^#\n]*[;}])?[ \t]*test[ \t]*"', path.read_bytes()) is not None
    except OSError:
        return False


# Before version 7, pytest would refuse to start with a hook of this form.
if hasattr(pytest, "version_tuple"):

    def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> RulesFile | None:
        if file_path.suffix == ".rules" and has_tests(file_path):
            return RulesFile.from_parent(parent, path=file_path)
        return None

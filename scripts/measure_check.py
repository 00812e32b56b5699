#!/usr/bin/env python3
"""Measures how many wrong mutants of the shipped rules `rewrite check` refutes within five seconds each.

A mutant counts as wrong when `rewrite test` finds that it changes the numbers of one of the rule's own tests, which
owes nothing to the search. Since the search starts from those tests too, each is also searched with `--no-tests`.
"""

import argparse
import random
import re
import resource
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SECONDS = 5
RULE = re.compile(r"^rule (\w+).*\n(?:[ }\]].*\n)*", re.MULTILINE)
OP_CALL = re.compile(r"\b[A-Z]\w*\(")
CALL = re.compile(r"\b\w+\(")
WRONG_BY_TEST = ("the numbers have changed", "the fixture runs, and the result does not")

Edit = tuple[str, int, int, str]  # Its kind, the range that it replaces, and the new text.


@dataclass(frozen=True)
class Mutant:
    file: Path
    rule: str
    kind: str
    change: str
    text: str


def pieces(text: str, start: int, separator: str, stops: tuple[str, ...] = ()) -> list[tuple[int, int]]:
    """The ranges between separators that lie outside brackets, up to a stop or the bracket that closes around them."""
    ranges, depth, begin, at = [], 0, start, start
    while at < len(text):
        depth += (text[at] in "([{") - (text[at] in ")]}")
        if depth < 0 or (depth == 0 and text.startswith(stops, at)):
            break
        if depth == 0 and text.startswith(separator, at):
            ranges.append((begin, at))
            begin = at + len(separator)
        at += 1
    return [*ranges, (begin, at)]


def dropped_guards(rule: str, action: int) -> Iterator[Edit]:
    for where in re.finditer(r"\bwhere ", rule[:action]):
        for begin, end in pieces(rule, where.end(), " and ", ("\n", " =>")):
            yield "guard dropped", begin, end, "true"
    for constraint in re.finditer(r"(?<=: )(float|int)\b|(?<=: const )(float|int)\b", rule[:action]):
        yield "guard dropped", constraint.start(), constraint.end(), "any"


def is_option(argument: str) -> bool:
    return re.match(r"\s*(\*\*|\w+=(?!=))", argument) is not None


def swapped_operands(rule: str, action: int) -> Iterator[Edit]:
    for call in CALL.finditer(rule, action):
        operands = [(a, b) for a, b in pieces(rule, call.end(), ",") if rule[a:b].strip() and not is_option(rule[a:b])]
        for (a, b), (c, d) in zip(operands, operands[1:], strict=False):
            yield "operands swapped", a, d, f"{rule[c:d].strip()}, {rule[a:b].strip()}"


def forgotten_options(rule: str, action: int) -> Iterator[Edit]:
    for call in OP_CALL.finditer(rule):
        arguments = pieces(rule, call.end(), ",")
        for begin, end in arguments[1:]:
            text = rule[begin:end]
            if call.start() > action and is_option(text):
                yield "option forgotten", begin - 1, end, ""
            elif call.start() < action and (fixed := re.fullmatch(r'\s*\w+=(-?\d+|"\w+"|\[[-\d, ]+\])', text)):
                yield "option forgotten", begin + fixed.start(1), end, "_"
        if call.start() < action and "**" not in rule[slice(*arguments[-1])]:
            yield "option forgotten", arguments[-1][1], arguments[-1][1], ", **_"


def mutants_of(file: Path) -> Iterator[Mutant]:
    source = file.read_text()
    for found in RULE.finditer(source):
        rule = re.sub(r"^ *#.*\n", "", found[0], flags=re.MULTILINE)
        action = re.search(r"=>|\breplace \{", rule)
        if action is None or re.search(r"\b(inexact|retypes)\b", rule):
            continue
        for edits in (dropped_guards, swapped_operands, forgotten_options):
            for kind, begin, end, new in edits(rule, action.start()):
                text = source[: found.start()] + rule[:begin] + new + rule[end:] + source[found.end() :]
                change = " ".join(f"{rule[max(begin - 20, 0) : begin]}<{rule[begin:end]}> to <{new}>".split())
                yield Mutant(file, found[1], kind, change, text)


def limit_time() -> None:
    """Processor time, so that the figure does not depend on what else the machine is doing."""
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))


def run(program: Path, command: str, mutant: Mutant, *flags: str) -> tuple[int, str]:
    """The exit code, which is negative if time ran out, and the output."""
    arguments = [str(program), command, str(mutant.file), "--rule", mutant.rule, *flags]
    done = subprocess.run(arguments, capture_output=True, text=True, preexec_fn=limit_time, check=False)
    return done.returncode, done.stdout


def examine(program: Path, mutant: Mutant, others: bool) -> list[str]:
    """The counts that the mutant adds to."""
    code, output = run(program, "test", mutant)
    if code == 2:
        return ["does not load"]
    if not any(text in output for text in WRONG_BY_TEST):
        if not others:
            return ["not shown wrong"]
        return ["not shown wrong", "refuted all the same" if run(program, "check", mutant)[0] == 1 else "stands"]
    with_tests = "refuted" if run(program, "check", mutant)[0] == 1 else "SURVIVES"
    alone = "refuted" if run(program, "check", mutant, "--no-tests")[0] == 1 else "survives"
    return ["wrong", with_tests, f"{alone} without tests"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rewrite", type=Path, default=Path("build/rewrite"))
    parser.add_argument("--rules", type=Path, default=Path("rules"), help="a folder of rule files")
    parser.add_argument("--only", default="", help="a regular expression for the names of the rules")
    parser.add_argument("--sample", type=int, help="how many mutants to draw; by default all")
    parser.add_argument("--others", action="store_true", help="also search the mutants that no test shows wrong")
    options = parser.parse_args()

    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(options.rules, Path(scratch, "rules")))
        mutants = [one for file in sorted(folder.rglob("*.rules")) for one in mutants_of(file)]
        mutants = [one for one in mutants if re.search(options.only, one.rule)]
        drawn = random.Random(0).sample(mutants, min(options.sample or len(mutants), len(mutants)))
        for mutant in drawn:
            original = mutant.file.read_text()
            mutant.file.write_text(mutant.text)
            verdicts = examine(options.rewrite, mutant, options.others)
            mutant.file.write_text(original)
            counts.update(verdicts)
            if len(verdicts) > 1:
                print(f"{', '.join(verdicts)}: {mutant.rule}, {mutant.kind}: {mutant.change}", flush=True)

    print(f"{len(drawn)} of {len(mutants)} mutants: {dict(counts)}")
    wrong = max(counts["wrong"], 1)
    for name in ("refuted", "refuted without tests"):
        print(f"{name}: {counts[name]} of {counts['wrong']} wrong mutants, {counts[name] / wrong:.0%}")
    return 0 if counts["refuted"] >= 0.9 * wrong else 1


if __name__ == "__main__":
    raise SystemExit(main())

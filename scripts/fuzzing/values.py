"""What the generator knows of a value, and the numbers that it draws.

A model is built at one size of each symbolic axis. Those sizes are primes that no static axis starts with, so a size
tells by itself whether it may go into a constant or must be computed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx
from onnx import helper

Array = np.ndarray[Any, Any]
DType = np.dtype[Any]

F16, F32, F64, I8, I32, I64, U8, BOOL = (np.dtype(name) for name in ["f2", "f4", "f8", "i1", "i4", "i8", "u1", "?"])
SYMBOLIC_SIZES = (5, 7, 11)
OPEN_END = 2**63 - 1


class Invalid(Exception):
    """What was asked for cannot be built."""


@dataclass(frozen=True)
class Value:
    name: str
    dtype: DType
    shape: tuple[int, ...]
    # The width of the narrowest float that it is computed from, which sets its tolerance.
    float_bits: int = 64
    # Whether a rule may change its last digits. No op that magnifies those may read it then.
    is_rounded: bool = False
    # The elements of a constant, or of a few integers that are computed from sizes.
    data: Array | None = field(default=None, compare=False)

    @property
    def rank(self) -> int:
        return len(self.shape)


# A number becomes a constant of the other operands' type, and a list one of i64.
Operand = Value | float | list[int] | None


def is_symbolic(size: int) -> bool:
    return size > 0 and any(size % prime == 0 for prime in SYMBOLIC_SIZES)


def bits_of(dtype: DType) -> int:
    return 8 * dtype.itemsize if dtype.kind == "f" else 64


def small_numbers(numbers: np.random.Generator, shape: Sequence[int], dtype: DType) -> Array:
    """Small multiples of a quarter, with which most arithmetic is exact and ties are common."""
    whole = numbers.integers(0 if dtype.kind in "ub" else -8, 2 if dtype.kind == "b" else 9, shape)
    return np.asarray(whole / 4 if dtype.kind == "f" else whole).astype(dtype)


def code_of(dtype: DType) -> int:
    return int(helper.np_dtype_to_tensor_dtype(dtype))


def type_of(dtype: DType, shape: Sequence[int | str | None] | None) -> onnx.TypeProto:
    return helper.make_tensor_type_proto(code_of(dtype), shape)

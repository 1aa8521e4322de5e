"""Vectors of eight floats, as values inside Numba kernels.

Numba does not vectorise loops as short as a row of labels. These intrinsics emit LLVM's portable vector
types, which become whatever registers the processor has. They check no bounds, and need C-contiguous arrays.
Vectors have + - * with each other. Only TRW-S gains enough to use them: docs/speed.md has the figures.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

LANES = 8

# Numba's annotations would have callers pass the typing context, which they do not.
intrinsic: Callable[[Any], Any] = extending.intrinsic


class Vector(types.Type):
    """Numba's type for `LANES` floats."""

    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@extending.register_model(Vector)
class _VectorModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, LANES))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
    """Pointer to ``array[index]``, where those are an intrinsic's first two arguments."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, args[0])
    index = [
        context.cast(builder, value, kind, types.intp)
        for value, kind in zip(cgutils.unpack_tuple(builder, args[1]), index_type, strict=True)
    ]
    return cgutils.get_item_pointer(context, builder, array_type, array, index)


def _read(builder: Any, address: ir.Value, vector_type: ir.VectorType) -> ir.Value:
    return builder.load(builder.bitcast(address, vector_type.as_pointer()), align=1)


def _shuffle(builder: Any, a: ir.Value, b: ir.Value, lanes: list[int]) -> ir.Value:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(ir.IntType(32), LANES), lanes))


def _broadcast(builder: Any, scalar: ir.Value) -> ir.Value:
    empty = ir.Constant(ir.VectorType(scalar.type, LANES), ir.Undefined)
    return _shuffle(builder, builder.insert_element(empty, scalar, cgutils.int32_t(0)), empty, [0] * LANES)


def _minimum(builder: Any, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@intrinsic
def minimum(typing: Any, a: Vector, b: Vector) -> Any:
    """The lesser in each lane."""
    return a(a, b), lambda context, builder, signature, args: _minimum(builder, *args)


def _define_operator(function: Callable[..., Any], operation: Callable[..., ir.Value]) -> None:
    @extending.type_callable(function)
    def typed(_: Any) -> Any:
        return lambda a, b: a if isinstance(a, Vector) and a == b else None

    @extending.lower_builtin(function, Vector, Vector)
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
        return operation(builder, *args, flags=["contract"])


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)


@intrinsic
def splat(typing: Any, like: types.Array, value: types.Float) -> Any:
    """`value` in every lane, with the precision of the array `like`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
        return _broadcast(builder, context.cast(builder, args[1], value, like.dtype))

    return Vector(like.dtype)(like, value), emit


@intrinsic
def load(typing: Any, array: types.Array, index: types.BaseTuple) -> Any:
    """The vector that starts at ``array[index]``."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
        vector_type = context.get_value_type(signature.return_type)
        return _read(builder, _address(context, builder, signature, args), vector_type)

    return Vector(array.dtype)(array, index), emit


@intrinsic
def store(typing: Any, array: types.Array, index: types.BaseTuple, vector: Vector) -> Any:
    """Write `vector` from ``array[index]`` on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args)
        builder.store(args[2], builder.bitcast(address, args[2].type.as_pointer()), align=1)

    return types.void(array, index, Vector(array.dtype)), emit


def _tile_product(reduce: Callable[..., ir.Value]) -> Any:
    """An intrinsic of `costs` and the square tile whose corner is ``tables[index]``."""

    def apply(typing: Any, tables: types.Array, index: types.BaseTuple, costs: Vector) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
            corner = _address(context, builder, signature, args)
            shape = context.make_array(tables)(context, builder, args[0]).shape
            width = builder.extract_value(shape, tables.ndim - 1)
            starts = [builder.gep(corner, [builder.mul(width, width.type(row))]) for row in range(LANES)]
            return reduce(builder, [_read(builder, start, args[2].type) for start in starts], args[2])

        return costs(tables, index, Vector(tables.dtype)), emit

    return intrinsic(apply)


def _down_columns(builder: Any, rows: list[ir.Value], costs: ir.Value) -> ir.Value:
    """Lane b is ``min over a of costs[a] + tile[a, b]``."""
    sums = [builder.fadd(row, _shuffle(builder, costs, costs, [a] * LANES)) for a, row in enumerate(rows)]
    while len(sums) > 1:
        sums = [_minimum(builder, a, b) for a, b in zip(sums[::2], sums[1::2], strict=True)]
    return sums[0]


# Each step merges two vectors into one, halving the lanes that a row occupies. Only the last step crosses
# between the halves of a vector, which is the slow kind of shuffle on x86.
_FOLDS = (
    ([0, 2, 8, 10, 4, 6, 12, 14], [1, 3, 9, 11, 5, 7, 13, 15]),
    ([0, 2, 8, 10, 4, 6, 12, 14], [1, 3, 9, 11, 5, 7, 13, 15]),
    ([0, 1, 2, 3, 12, 13, 14, 15], [4, 5, 6, 7, 8, 9, 10, 11]),
)


def _along_rows(builder: Any, rows: list[ir.Value], costs: ir.Value) -> ir.Value:
    """Lane a is ``min over b of tile[a, b] + costs[b]``."""
    sums = [builder.fadd(row, costs) for row in rows]
    for left, right in _FOLDS:
        sums = [
            _minimum(builder, _shuffle(builder, a, b, left), _shuffle(builder, a, b, right))
            for a, b in zip(sums[::2], sums[1::2], strict=True)
        ]
    return sums[0]


min_plus_down_columns = _tile_product(_down_columns)
min_plus_along_rows = _tile_product(_along_rows)

"""The kinds of field that a stored format is spelled out in.

A document is a tree of dicts, lists, plain values and `StoredArray`s. Any field may be None.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from myotag.core.labelled import Labelled
from myotag.core.reasons import Reason


@dataclass(frozen=True, eq=False)
class StoredArray:
    """An array, with the name of each axis."""

    values: np.ndarray
    axes: tuple[str, ...]


class Field(Protocol):
    """Turns a value into part of a document, and back."""

    def write(self, value: Any) -> Any: ...

    def read(self, node: Any) -> Any: ...


@dataclass(frozen=True)
class Plain:
    """A number, a truth value or text, which `kind` gives its type on both ways."""

    kind: Callable[[Any], Any]

    def write(self, value: Any) -> Any:
        return self.kind(value)

    read = write


class Array:
    """An array whose axes have these names."""

    def __init__(self, *axes: str) -> None:
        self.axes = axes

    def write(self, value: np.ndarray) -> StoredArray:
        return StoredArray(value, self.axes)

    def read(self, node: StoredArray) -> np.ndarray:
        return node.values.transpose([node.axes.index(axis) for axis in self.axes])


class LabelledArray:
    """A `Labelled` array. Its labels are stored with it, so that a value never changes its name."""

    def write(self, value: Labelled) -> dict[str, Any]:
        labels = {axis: list(labels) for axis, labels in value.axes.items() if labels is not None}
        return {"values": StoredArray(value.values, tuple(value.axes)), "labels": labels}

    def read(self, node: dict[str, Any]) -> Labelled:
        labels = {axis: tuple(labels) for axis, labels in node["labels"].items()}
        return Labelled(node["values"].values, {axis: labels.get(axis) for axis in node["values"].axes})


class Coded:
    """A `Reason`."""

    def write(self, value: Reason) -> dict[str, str]:
        return {"code": value.code, "sentence": str(value)}

    def read(self, node: dict[str, str]) -> Reason:
        return Reason(node["code"], node["sentence"])


@dataclass(frozen=True)
class Many:
    """A tuple."""

    item: Field

    def write(self, value: Any) -> list[Any]:
        return [self.item.write(item) for item in value]

    def read(self, node: list[Any]) -> tuple[Any, ...]:
        return tuple(map(self.item.read, node))


@dataclass(frozen=True)
class Named:
    """A dict with text for keys."""

    item: Field

    def write(self, value: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self.item.write(item) for name, item in value.items()}

    def read(self, node: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self.item.read(item) for name, item in node.items()}


class Record:
    """The attributes of a value, by the names of its keyword arguments."""

    def __init__(self, build: Callable[..., Any], /, **fields: Field) -> None:
        self.build, self.fields = build, fields

    def write(self, value: Any) -> dict[str, Any]:
        parts = {name: getattr(value, name) for name in self.fields}
        return {name: None if part is None else self.fields[name].write(part) for name, part in parts.items()}

    def read(self, node: Mapping[str, Any]) -> Any:
        return self.build(
            **{
                name: None if node[name] is None else field.read(node[name])
                for name, field in self.fields.items()
            }
        )


class OneOf:
    """A value of one of several types, each with a name and a field."""

    def __init__(self, **options: tuple[type, Field]) -> None:
        self.options = options

    def write(self, value: Any) -> dict[str, Any]:
        name = next(name for name, (kind, _) in self.options.items() if isinstance(value, kind))
        return {name: self.options[name][1].write(value)}

    def read(self, node: dict[str, Any]) -> Any:
        ((name, content),) = node.items()
        return self.options[name][1].read(content)

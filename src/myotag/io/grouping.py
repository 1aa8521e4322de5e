"""Sorting items into groups."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

T = TypeVar("T")


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """Items with equal keys, in order of first appearance."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def clustered(items: Iterable[T], together: Callable[[T, T], bool]) -> list[list[T]]:
    """Each item joins the latest cluster whose first item it belongs with."""
    clusters: list[list[T]] = []
    for item in items:
        cluster = next((cluster for cluster in reversed(clusters) if together(cluster[0], item)), None)
        if cluster is None:
            clusters.append([item])
        else:
            cluster.append(item)
    return clusters


def distinct(values: Iterable[Hashable]) -> bool:
    listed = list(values)
    return None not in listed and len(set(listed)) == len(listed)

"""What an input holds, and what becomes of each part."""

from dataclasses import dataclass, field

from myotag.core.study import Study


@dataclass(frozen=True)
class Finding:
    """Images of one series, or of one file, that share a verdict. `size_px` is (columns, rows)."""

    series_number: int | None
    description: str
    slices: int
    frames: int
    size_px: tuple[int, int]
    used: bool
    verdict: str


@dataclass(frozen=True)
class Survey:
    """The result of `survey`: either `study`, or the `problem` that `load` would raise.

    `ignored` counts the files that hold no usable image, by what they are.
    """

    findings: tuple[Finding, ...] = ()
    ignored: dict[str, int] = field(default_factory=dict)
    study: Study | None = None
    problem: str | None = None

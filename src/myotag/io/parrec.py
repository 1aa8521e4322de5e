"""Philips PAR/REC: a table of images, and a file of their pixels."""

import io
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from nibabel import parrec
from numpy.typing import NDArray

from myotag.core.errors import InputError
from myotag.core.names import named, printable
from myotag.core.study import Plane
from myotag.io import limits
from myotag.io.files import beside, reading
from myotag.io.inventory import Survey
from myotag.io.layout import planes_of
from myotag.io.overrides import Overrides
from myotag.io.series.frames import Frame, Identity, Series
from myotag.io.series.survey import survey_frames
from myotag.io.series.unreadable import Unreadable

General = Mapping[str, Any]

# By image_type_mr. The other types are maps that were computed from these.
_COMPONENTS = {0: "magnitude", 1: "real", 2: "imaginary", 3: "phase"}
# Offcentres are rounded to 0.01 mm and angles to 0.01 degrees.
_ON_NORMAL_MM = 0.2


def survey_parrec(paths: Sequence[Path], overrides: Overrides) -> Survey:
    """Of PAR files, each with its REC file beside it."""
    frames, unreadable = [], []
    for path in paths:
        try:
            frames += _frames(path)
        except InputError as error:
            unreadable.append(Unreadable(path, str(error)))
    return survey_frames(frames, unreadable, overrides)


def _frames(path: Path) -> list[Frame]:
    name, pixels = named(path.name), beside(path, ".rec")
    with reading(path, "a Philips PAR file"):
        if path.stat().st_size > limits.MAX_TABLE_BYTES:
            raise InputError(f"{name} is larger than the limit of {limits.MAX_TABLE_BYTES >> 20} MiB.")
        general, images = parrec.parse_PAR_header(io.StringIO(path.read_text("latin-1")))
        if pixels is None:
            raise InputError(f"{name} has no REC file of the same name beside it. Put the two together.")
        if not len(images):
            raise ValueError("it lists no images")
        date, _, time = general.get("exam_date", "").partition("/")
        identity = Identity("", general.get("patient_name", ""), "", date.strip(), time.strip())
        # As Philips numbers the same series in DICOM.
        number = 100 * general["acq_nr"] + general["recon_nr"]
        series = Series(number, printable(general.get("protocol_name", "")), general.get("tech", ""))
        planes = _planes(general, images)
        sizes = images["recon resolution"].prod(axis=1) * (images["image pixel size"] // 8)
        order = images["index in REC file"].argsort()
        alike = (sizes == sizes[0]).all()
        starts = (
            sizes * images["index in REC file"]
            if alike
            else (sizes[order].cumsum() - sizes[order])[order.argsort()]
        )
        return [
            Frame(
                pixels,
                "a Philips REC file",
                index,
                partial(_pixels, pixels, int(start), image),
                series,
                identity,
                (int(image["recon resolution"][1]), int(image["recon resolution"][0])),
                (float(image["pixel spacing"][0]), float(image["pixel spacing"][1])),
                float(image["slice thickness"]) or None,
                planes[int(image["slice number"])],
                float(image["trigger_time"]),
                int(image["cardiac phase number"]),
                str(number),
                int(image["dynamic scan number"]),
                _COMPONENTS.get(int(image["image_type_mr"]), "magnitude"),
                int(image["echo number"]),
                derivation=int(image["image_type_mr"] not in _COMPONENTS),
                beat_ms=60_000 / float(image["cardiac frequency"])
                if image["cardiac frequency"] > 0
                else None,
                level=int(image["slice number"]),
                dimensions=(int(image["slice number"]),),
                expected_frames=general.get("max_cardiac_phases", 0),
                is_2d=general.get("scan_mode") != "3D",
            )
            for index, (image, start) in enumerate(zip(images, starts, strict=True))
        ]


def _planes(general: General, images: NDArray) -> dict[int, Plane | None]:
    """By slice number. Slices can each have an angle, as radial long-axis views do; nibabel knows of one."""
    numbers, firsts = np.unique(images["slice number"], return_index=True)
    slices = images[firsts]
    if np.ptp(slices["image angulation"], axis=0).any() or np.ptp(slices["slice orientation"]):
        planes = [_stack(general, slices[[index]], image)[0] for index, image in enumerate(slices)]
    else:
        planes = _stack(general, slices)
        steps = np.diff(slices["image offcentre"], axis=0)[:, [2, 0, 1]]
        # Where the slices' own places are filled in, they also say which way the stack runs.
        normal = planes[0].normal if planes[0] else np.zeros(3)
        if len(steps) and steps.any(axis=1).all() and np.abs(np.cross(steps, normal)).max() < _ON_NORMAL_MM:
            planes = [
                _stack({**general, "off_center": image["image offcentre"]}, slices[[index]])[0]
                for index, image in enumerate(slices)
            ]
    return dict(zip(numbers.tolist(), planes, strict=True))


def _stack(general: General, slices: NDArray, own: NDArray | None = None) -> list[Plane | None]:
    """The planes of one image of each slice, about the middle and at the angle of the file, or of `own`."""
    place = (
        {} if own is None else {"angulation": own["image angulation"], "off_center": own["image offcentre"]}
    )
    slices = slices.copy()
    slices["slice number"] = 1 + np.arange(len(slices))
    header = parrec.PARRECHeader(
        {**general, **place, "max_slices": len(slices)}, slices, permit_truncated=True
    )
    planes = planes_of(header.get_affine(), tuple(slices["pixel spacing"][0]), len(slices))
    return [None] * len(slices) if planes is None else [*planes]


def _pixels(path: Path, start: int, image: NDArray) -> NDArray:
    """As the console displays them, and as they are in DICOM."""
    columns, rows = image["recon resolution"]
    stored = np.fromfile(path, f"<u{image['image pixel size'] // 8}", rows * columns, offset=start)
    if len(stored) < rows * columns:
        raise ValueError("it is shorter than its PAR file says")
    return stored.reshape(rows, columns) * image["rescale slope"] + image["rescale intercept"]

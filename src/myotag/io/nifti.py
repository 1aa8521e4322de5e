"""NIfTI images, alone or as a .hdr and .img pair, and the Analyze format that they grew from."""

import logging
import math
from functools import partial
from pathlib import Path

import nibabel as nib
import numpy as np
from numpy.typing import NDArray

from myotag.core.arrays import Floats
from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.core.study import Study
from myotag.io import limits
from myotag.io.files import beside, reading
from myotag.io.formats import suffix
from myotag.io.scans import LPS_TO_RAS, Scan, in_ms, sound_affine
from myotag.io.sidecars import Sidecar
from myotag.io.volume import check_numeric

# By the bits of xyzt_units.
_MM_PER_UNIT = {1: 1000.0, 2: 1.0, 3: 0.001}
_MS_PER_UNIT = {8: 1000.0, 16: 1.0, 24: 0.001}
_BEST_GZIP_RATIO = 1032
# How far a pixel may lie from where one regular volume would put it: well above rounding in headers.
_POSITION_TOLERANCE_MM = 0.1

# nibabel prints every header field that it repairs.
logging.getLogger("nibabel.global").setLevel(logging.CRITICAL)


def open_nifti(path: Path) -> Scan:
    """From the header's fixed fields alone: nibabel would read extensions of any size."""
    with reading(path, "NIfTI"), nib.openers.Opener(str(path)) as stream:
        header = _header(stream.read(nib.Nifti2Header.sizeof_hdr), is_pair=suffix(path) == ".hdr")
        unit_mm, affine = _MM_PER_UNIT.get(int(header["xyzt_units"]) & 7), None
        if header["sform_code"] or header["qform_code"]:
            affine = sound_affine(np.diag([unit_mm or 1] * 3 + [1]) @ header.get_best_affine())
        sizes_mm = np.round(np.abs(header["pixdim"][1:4].astype(float)) * (unit_mm or 1), 6)
        shape, sidecar = tuple(map(int, header.get_data_shape())), Sidecar.of(path)
        times_ms = _times_ms(header, sidecar)
    read = partial(_voxels, path, header)
    return Scan(path, "NIfTI", shape, read, affine, sizes_mm, unit_mm, times_ms, sidecar.fields)


def _header(head: bytes, *, is_pair: bool) -> nib.Nifti1Header:
    kinds = [nib.Nifti1Header, nib.Nifti2Header]
    if is_pair:
        kinds = [nib.nifti1.Nifti1PairHeader, nib.nifti2.Nifti2PairHeader]
    for kind in kinds:
        if kind.may_contain_header(head):
            header = kind(head[: kind.sizeof_hdr])
            if not is_pair:
                header.set_data_offset(max(header.get_data_offset(), kind.single_vox_offset))
            return header
    if not is_pair or not nib.AnalyzeHeader.may_contain_header(head):
        raise ValueError("it has no NIfTI header")
    # Analyze has the same layout, but other meanings for the bytes that NIfTI took for geometry and units.
    analyze = nib.AnalyzeHeader(head[: nib.AnalyzeHeader.sizeof_hdr])
    header = nib.nifti1.Nifti1PairHeader(endianness=analyze.endianness)
    for key in ("dim", "datatype", "bitpix", "pixdim", "vox_offset"):
        header[key] = analyze[key]
    return header


def _voxels(path: Path, header: nib.Nifti1Header) -> NDArray:
    name, dtype = named(path.name), header.get_data_dtype()
    check_numeric(name, dtype)
    if header.get_data_offset() > limits.MAX_NIFTI_HEADER_BYTES:
        raise InputError(
            f"The header of {name} is larger than the limit of {limits.MAX_NIFTI_HEADER_BYTES >> 20} "
            "MiB. Save it without extensions."
        )
    if (data := beside(path, ".img") if suffix(path) == ".hdr" else path) is None:
        raise InputError(f"{name} has no .img file of the same name beside it. Put the two together.")
    most = data.stat().st_size * (_BEST_GZIP_RATIO if data.suffix.lower() == ".gz" else 1)
    with reading(data, "NIfTI"), nib.openers.Opener(str(data)) as stream:
        if math.prod(header.get_data_shape()) * dtype.itemsize > most:
            raise ValueError("it is shorter than its header says")
        voxels = np.asarray(nib.arrayproxy.ArrayProxy(stream.fobj, header, mmap=False))
        stream.read(1)  # gzip checks its CRC only at the end, which nibabel never reaches.
    return voxels


def _times_ms(header: nib.Nifti1Header, sidecar: Sidecar) -> Floats | None:
    """The sidecar's list of times, else the header's step, else the sidecar's, whichever is believable."""
    if header["dim"][0] < 4:
        return None
    counts = np.arange(min(max(header["dim"][4 : header["dim"][0] + 1]), limits.MAX_FRAMES))
    start = np.nan_to_num(float(header["toffset"]), posinf=0, neginf=0)
    time_unit = int(header["xyzt_units"]) & 56
    lists = [np.array(sidecar.numbers(key)) for key in ("TriggerTime", "TriggerDelayTime", "FrameTimesStart")]
    candidates = [in_ms(times) for times in lists if len(times) == len(counts)]
    if time_unit in (0, *_MS_PER_UNIT):
        candidates.append(
            in_ms(start + abs(float(header["pixdim"][4])) * counts, _MS_PER_UNIT.get(time_unit))
        )
    candidates.append(in_ms((sidecar.number("RepetitionTime") or 0) * counts, 1000))
    return next((times for times in candidates if times is not None), None)


def study_affine(study: Study) -> Floats | None:
    """Voxel to RAS mm, or None where no single matrix places every slice."""
    if study.affine is not None:
        return study.affine
    if not study.slices:
        return None
    first, last = study.slices[0], study.slices[-1]
    if first.plane is None or last.plane is None:
        return None
    step = first.thickness_mm or 1.0
    if len(study.slices) > 1:
        step = float((last.plane.origin - first.plane.origin) @ first.plane.normal) / (len(study.slices) - 1)
    tolerance_mm = _POSITION_TOLERANCE_MM * limits.fineness(first.spacing_mm)
    if abs(step) < tolerance_mm:
        return None
    for index, cine in enumerate(study.slices):
        corners = np.array([[0, 0], [1, 0], [0, 1]]) * cine.frames.shape[:0:-1]
        expected = first.plane.to_patient(corners * first.spacing_mm) + index * step * first.plane.normal
        if cine.plane is None or not np.allclose(
            cine.plane.to_patient(corners * cine.spacing_mm), expected, rtol=0, atol=tolerance_mm
        ):
            return None
    affine = np.eye(4)
    affine[:3, :3] = np.stack([first.plane.x_axis, first.plane.y_axis, first.plane.normal], axis=1)
    affine[:3, :3] *= (*first.spacing_mm, step)
    affine[:3, 3] = first.plane.origin
    return LPS_TO_RAS @ affine

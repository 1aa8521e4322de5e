"""File formats, by name and by content, and what to do about those that are not read."""

import re
import zlib
from dataclasses import dataclass
from pathlib import Path

from myotag.core.names import named

COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz")
_GZIP = b"\x1f\x8b"
_HEAD_BYTES = 1024
_BY_ITK = (
    'Convert it with SimpleITK (pip install SimpleITK): python -c "import SimpleITK as s; '
    "s.WriteImage(s.ReadImage('INPUT'), 'tagged.nii.gz')\""
)
_BY_NIBABEL = "Convert it with: nib-convert INPUT tagged.nii.gz"
_RECONSTRUCT = "Reconstruct the images first, or export the scanner's DICOM."


@dataclass(frozen=True)
class Format:
    """`magic` matches the start of such a file. `remedy` is set for a format that is not read."""

    name: str
    suffixes: tuple[str, ...]
    magic: bytes = b"(?!)"
    remedy: str = ""


# Without its preamble, a DICOM file starts with an element of group 2 or 8.
DICOM = Format("DICOM", (".dcm", ".ima"), rb".{128}DICM|[\x02\x08]\x00.\x00")
NIFTI = Format("NIfTI", (".nii",), rb".{344}n\+1\x00|.{4}n\+2\x00")
NIFTI_HEADER = Format("a NIfTI header", (".hdr",), rb".{344}ni1\x00|.{4}ni2\x00")
NRRD = Format("NRRD", (".nrrd", ".nhdr"), rb"NRRD000")
PAR = Format("a Philips PAR file", (".par",), rb"# === DATA DESCRIPTION")
MATLAB = Format("a MATLAB file", (".mat",), rb"MATLAB [57]")
NUMPY = Format("a NumPy array", (".npy",), rb"\x93NUMPY")
NUMPY_ZIP = Format("a NumPy .npz file", (".npz",), rb"PK\x03\x04.{26}[\w.]*\.npy")
ZIP = Format("a zip archive", (".zip",), rb"PK(\x03\x04|\x05\x06)")
TAR = Format("a tar archive", (".tar", ".tgz", ".tbz2", ".txz"), rb".{257}ustar")
TIFF = Format("a TIFF picture", (".tif", ".tiff"), rb"II[*+]\x00|MM\x00[*+]")
GIF = Format("a GIF picture", (".gif",), rb"GIF8[79]a")
STILLS = (
    Format("a PNG picture", (".png",), rb"\x89PNG"),
    Format("a JPEG picture", (".jpg", ".jpeg"), rb"\xff\xd8\xff"),
    Format("a BMP picture", (".bmp",), rb"BM.{4}\x00{4}"),
    Format("a PGM picture", (".pgm",), rb"P[25]\s"),
)
_UNREAD = (
    Format("MetaImage", (".mha", ".mhd"), rb"(ObjectType|NDims) *=", _BY_ITK),
    Format("a VTK or GIPL image", (".vtk", ".gipl"), rb"# vtk DataFile", _BY_ITK),
    Format("a MINC or FreeSurfer image", (".mnc", ".mgz", ".mgh"), remedy=_BY_NIBABEL),
    Format("a 3D Slicer scene", (".mrb", ".mrml"), remedy="Save its sequence from 3D Slicer as .seq.nrrd."),
    Format("a 7-Zip archive", (".7z",), rb"7z\xbc\xaf", "Unpack it (7z x INPUT) and give the folder."),
    Format("a RAR archive", (".rar",), rb"Rar!\x1a", "Unpack it (unrar x INPUT) and give the folder."),
    Format("a Zstandard archive", (".zst",), rb"\x28\xb5\x2f\xfd", "Unpack it (unzstd INPUT)."),
    Format("raw k-space", (".cfl", ".mrd"), remedy=_RECONSTRUCT),
    Format(
        "HDF5",
        (".h5", ".hdf5"),
        rb"\x89HDF",
        f"If it holds images, save them with numpy.save. If it is ISMRMRD, it holds k-space. {_RECONSTRUCT}",
    ),
    Format(
        "a video",
        (".avi", ".mp4", ".mov"),
        rb"RIFF.{4}AVI |.{4}ftyp",
        "Export the DICOM if you can. Else make pictures of it: ffmpeg -i INPUT frames/%03d.png",
    ),
)
_BRUKER = Format("Bruker ParaVision", (), remedy="Export DICOM from ParaVision, or run: brkraw tonii INPUT")
_NO_IMAGES = (
    Format("a PDF document", (), rb"%PDF", "Get the images themselves."),
    Format("a Git LFS pointer", (), rb"version https://git-lfs", "Fetch the file with: git lfs pull"),
    Format("a web page", (), rb"(?i:\s*<(!doctype html|html))", "Download the file itself."),
    Format("text", (), rb"[\t\r\n -~]{16,}\Z", "Get the file again."),
)
_FORMATS = (
    *(NIFTI, NIFTI_HEADER, NRRD, PAR, MATLAB, NUMPY, NUMPY_ZIP, ZIP, TAR, DICOM, TIFF, GIF),
    *(*STILLS, *_UNREAD, *_NO_IMAGES),
)
ARRAY_SUFFIXES = (*NUMPY.suffixes, *NUMPY_ZIP.suffixes, *MATLAB.suffixes)
ARCHIVE_SUFFIXES = (*ZIP.suffixes, *TAR.suffixes)
SCAN_SUFFIXES = (*NIFTI.suffixes, *NIFTI_HEADER.suffixes, *NRRD.suffixes)
PICTURE_SUFFIXES = tuple(ending for kind in (TIFF, GIF, *STILLS) for ending in kind.suffixes)
# Of files that can each hold a whole study, whether or not they are read.
STUDY_SUFFIXES = (
    *(*DICOM.suffixes, *SCAN_SUFFIXES, *PAR.suffixes, *ARRAY_SUFFIXES, *ARCHIVE_SUFFIXES),
    *(ending for kind in (TIFF, GIF, *_UNREAD) for ending in kind.suffixes),
)


def suffix(path: Path) -> str:
    """The extension in lower case, with .nii.gz as .nii and .tar.xz as .tar."""
    name = Path(path.name.lower())
    return Path(name.stem).suffix if name.suffix in COMPRESSED_SUFFIXES else name.suffix


def stem(path: Path) -> str:
    """The name without its extensions.

    >>> stem(Path("a.1.tar.gz")), stem(Path("b.seq.nrrd"))
    ('a.1', 'b')
    """
    name = path.name[: path.name.lower().rindex(suffix(path))]
    return re.sub(r"(\.(seq|seg|ome))+$", "", name, flags=re.I)


def is_segmentation(path: Path) -> bool:
    """Whether 3D Slicer has named it as one."""
    return path.name.lower().endswith((".seg.nrrd", ".seg.nhdr", ".seg.seq.nrrd"))


def by_name(path: Path) -> Format | None:
    """What its name says that a file is."""
    ending = suffix(path)
    return _BRUKER if path.name == "2dseq" else next((k for k in _FORMATS if ending in k.suffixes), None)


def by_content(path: Path) -> tuple[Format | None, bool]:
    """What a file holds, and whether that is gzipped."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if gzipped := head.startswith(_GZIP):
        try:
            head = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(head, _HEAD_BYTES)
        except zlib.error:
            head = b""
    formats = (DICOM,) if head[128:132] == b"DICM" else _FORMATS
    return next((kind for kind in formats if re.match(kind.magic, head, re.DOTALL)), None), gzipped


def misnamed(path: Path, detail: str = "") -> str | None:
    """The message for a file that is sound, but not what its name says. `detail` is its parser's word."""
    stated, (actual, gzipped) = by_name(path), by_content(path)
    name, said_gzipped = named(path, "the file"), path.suffix.lower() in (".gz", ".tgz")
    if (
        actual is None
        or {actual, stated} == {ZIP, NUMPY_ZIP}
        or (actual is stated and gzipped == said_gzipped)
    ):
        return None
    remedy = actual.remedy or f"Rename it to end in {actual.suffixes[0]}{'.gz' * gzipped}."
    if actual is stated:
        return f"{name} is {'' if gzipped else 'not '}gzipped, which its name does not match. {remedy}"
    if stated is None:
        # DICOM needs no extension, and any folder may hold notes.
        hidden = actual.suffixes and actual is not DICOM
        return f"{name} is {actual.name}, which its name does not say. {remedy}" if hidden else None
    holds = f"{'gzipped ' * gzipped}{actual.name}{f' ({detail})' * bool(detail and not actual.suffixes)}"
    return f"The name of {name} does not match its content: it is not {stated.name}, but {holds}. {remedy}"


def unread(path: Path) -> str | None:
    """The message for an image in a format that is not read, or under a name that hides its format."""
    kind = by_name(path)
    if kind is None:
        return misnamed(path)
    return (
        f"{named(path, 'The input')} is {kind.name}, which is not read. {kind.remedy}"
        if kind.remedy
        else None
    )

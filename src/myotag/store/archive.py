"""result.npz: a result in full, images included, so that it reloads and can be reviewed.

It is a NumPy archive of plain arrays. One of them is the JSON of the document that `schema` spells out, in
which each large array is replaced by its name.
"""

import json
import zipfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.io import limits
from myotag.io.files import check_version, reading
from myotag.result import Result
from myotag.store.fields import StoredArray
from myotag.store.migrations import result_from_format_1
from myotag.store.schema import FINDINGS, FORMAT_VERSION, STUDY
from myotag.store.swap import finish_interrupted

NAME = "result.npz"
# Arrays up to this size stay in the JSON: a study has hundreds of small polygons.
MAX_INLINE = 64


def write_archive(path: Path, result: Result) -> None:
    """Store a result."""
    arrays: dict[str, np.ndarray] = {}
    document = {
        "format_version": FORMAT_VERSION,
        "study": STUDY.write(result.study),
        "findings": FINDINGS.write(result),
        "automatic": result.automatic and FINDINGS.write(result.automatic),
    }
    text = json.dumps(document, default=partial(_packed, arrays))
    np.savez(path, tree=np.frombuffer(text.encode(), np.uint8), **arrays)  # type: ignore[arg-type]


def load_result(directory: Path | str) -> Result:
    """Open a result as it was last saved."""
    directory = Path(directory)
    path = directory / NAME
    with reading(path, "a myotag result"):
        finish_interrupted(directory)
        if not path.is_file():
            raise InputError(
                f"{named(directory)} holds no {NAME}. Give a folder that myotag segment or analyze wrote."
            )
        with zipfile.ZipFile(path) as archive:
            limits.check_unzipped(NAME, sum(member.file_size for member in archive.infolist()))
        with np.load(path, allow_pickle=False) as arrays:
            text = arrays["tree"].tobytes()
            check_version(path, json.loads(text)["format_version"], FORMAT_VERSION)
            document = json.loads(text, object_hook=partial(_unpacked, arrays))
        if document["format_version"] == 1:
            document = result_from_format_1(document)
        study = STUDY.read(document["study"])
        automatic = document["automatic"] and Result(study, **FINDINGS.read(document["automatic"]))
        return Result(study, **FINDINGS.read(document["findings"]), automatic=automatic)


def _packed(arrays: dict[str, np.ndarray], array: StoredArray) -> dict[str, Any]:
    """An array's entry in the JSON. A large one is added to `arrays`."""
    entry = {"dtype": array.values.dtype.name, "axes": array.axes}
    if array.values.size <= MAX_INLINE:
        return entry | {"values": array.values.tolist()}
    name = f"array{len(arrays)}"
    arrays[name] = _compact(array.values)
    return entry | {"array": name}


def _unpacked(arrays: Any, node: dict[str, Any]) -> Any:
    if "dtype" not in node:
        return node
    values = np.array(arrays[node["array"]] if "array" in node else node["values"], node["dtype"])
    return StoredArray(values, tuple(node.get("axes", ())))


def _compact(array: np.ndarray) -> np.ndarray:
    """Scanners' pixels are whole numbers, which fit in half the space."""
    if array.dtype == np.float32 and array.min() >= 0 and array.max() < 2**16:
        whole = array.astype(np.uint16)
        return whole if np.array_equal(whole, array) else array
    return array

"""maps/: displacement and strain as NIfTI, laid out as the labels are."""

from pathlib import Path

import numpy as np

from myotag.export.documents import definitions, write_json
from myotag.export.nifti import write_volumes
from myotag.result import Result

LEGEND = "maps/maps.json"


def write_maps(directory: Path, result: Result) -> None:
    """A volume for each measure, and their legend. What is unknown is NaN."""
    folder, strain = directory / "maps", result.options.strain
    folder.mkdir()
    # Only the wall's pixels are held, since every map of every slice would take gigabytes.
    known: dict[str, dict[int, tuple[np.ndarray, np.ndarray]]] = {}
    for index in (index for index, view in enumerate(result.views) if view.strain):
        for name, values in result.maps(index).items():
            pixels = np.flatnonzero(np.isfinite(values))
            known.setdefault(name, {})[index] = pixels, values.flat[pixels]
    for name, by_view in known.items():
        arrays = {
            index: np.full(result.study.views[index].frames.shape, np.nan, np.float32) for index in by_view
        }
        for index, (pixels, values) in by_view.items():
            arrays[index].flat[pixels] = values
        write_volumes(folder, name, result.study, arrays, description=f"{name}; strain is {strain}")
    meanings = definitions(strain)
    legend: dict[str, object] = {
        "strain_definition": strain,
        "layout": "As labels.json gives it. A voxel shows the tissue that is in it in that frame.",
        "maps": {name: meanings[name] for name in known},
    }
    write_json(directory / LEGEND, legend)

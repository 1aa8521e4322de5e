"""A segmentation model, and its file: a NumPy archive of arrays, JSON and ONNX."""

import hashlib
import io
import zipfile
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal

import numpy as np
import pydantic

from myotag.core.errors import InputError
from myotag.core.names import named
from myotag.core.wall import Label
from myotag.io.files import check_version, reading
from myotag.segmentation.energy import Energy, Guide, Weights
from myotag.segmentation.evidence.gabor import FEATURES
from myotag.segmentation.evidence.graph import check_graph
from myotag.segmentation.evidence.maps import Evidence
from myotag.segmentation.evidence.network_inputs import VERDICTS, WALL_CHANNELS
from myotag.segmentation.evidence.sources import MixtureSource, Network
from myotag.segmentation.evidence.window import SIZE
from myotag.segmentation.mixture import Mixture
from myotag.segmentation.shape.control_points import ARCH, ENDS, RING, Layout
from myotag.segmentation.shape.prior import ShapePrior

BUNDLED = Path(__file__).parent.parent / "bundled"
BUNDLED_MODELS = ("default", "paper")
# Format 2 adds a long-axis part, whose arrays' names start so. A model without one is written as format 1.
FORMAT_VERSION = 2
LONG_AXIS = "long_axis_"
MAX_BYTES = 64 * 2**20


class _Header(pydantic.BaseModel, allow_inf_nan=False):
    format_version: int
    evidence: Literal["mixtures", "network"]
    weights: Weights


@dataclass(frozen=True, eq=False)
class Model:
    """A source of evidence, a shape prior, and the weights between them.

    `long_axis` is a model of open walls, if this one was trained on any.
    """

    source: MixtureSource | Network
    prior: ShapePrior
    weights: Weights
    long_axis: "Model | None" = None

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the model's arrays, which names it in results."""
        return hashlib.sha256(b"".join(array.tobytes() for array in self._arrays().values())).hexdigest()

    def energy(self, evidence: Evidence, guide: Guide | None = None) -> Energy:
        """One frame's energy under this model."""
        return Energy(evidence, self.prior, self.weights, guide)

    def save(self, path: Path | str) -> None:
        """Write the model's file."""
        with Path(path).open("wb") as file:
            np.savez_compressed(file, **self._arrays())  # type: ignore[arg-type]

    def _arrays(self) -> dict[str, np.ndarray]:
        header = _Header(
            format_version=FORMAT_VERSION if self.long_axis else 1,
            evidence="network" if isinstance(self.source, Network) else "mixtures",
            weights=self.weights,
        )
        arrays = {"header": np.frombuffer(header.model_dump_json().encode(), np.uint8)}
        arrays |= _pack("prior", self.prior.mixtures)
        if self.long_axis:
            arrays |= {LONG_AXIS + name: array for name, array in self.long_axis._arrays().items()}
        if isinstance(self.source, Network):
            return arrays | {"network": np.frombuffer(self.source.onnx, np.uint8)}
        return arrays | _pack("regions", self.source.mixtures)


def load_model(model: Model | Path | str = "default") -> Model:
    """Open a bundled model by name, or a model's file."""
    if isinstance(model, Model):
        return model
    if isinstance(model, str) and model in BUNDLED_MODELS:
        return _bundled(model)
    if not Path(model).is_file():
        raise InputError(
            f"There is no model {named(model, 'of that name')}. "
            f"Give {' or '.join(BUNDLED_MODELS)}, or a model's file."
        )
    with reading(Path(model), "a myotag model"):
        loaded = _read(Path(model))
        if isinstance(loaded.source, Network):
            check_graph(loaded.source.onnx)
        # Running it once finds, before any long work, a file that holds the right arrays with wrong contents.
        maps = loaded.source.log_likelihoods(np.ones((1, SIZE, SIZE), np.float32), None, [0])
        sound = (
            maps.shape[2:] == (SIZE, SIZE)
            and np.isfinite(maps).all()
            and np.isfinite(loaded.prior.costs).all()
        )
        if not sound or maps.shape[1] != len(Label) + isinstance(loaded.source, Network):
            raise ValueError("it gives no usable likelihoods")
        if loaded.long_axis:
            _check_long_axis(loaded.long_axis)
    return loaded


def long_axis_model(model: Model | None = None) -> Model:
    """What outlines long-axis views for this model: its own part, or the bundled one."""
    return (model and model.long_axis) or _bundled_long_axis()


def public_name(model: Model | Path | str) -> str:
    """What outputs call a model. A file's name could say whose scans it was trained on."""
    return model if isinstance(model, str) and model in BUNDLED_MODELS else "file"


@lru_cache
def _bundled(name: str) -> Model:
    return _read(BUNDLED / f"{name}.npz")


@lru_cache
def _bundled_long_axis() -> Model:
    return _read(BUNDLED / "long-axis.npz", ARCH)


def _check_long_axis(model: Model) -> None:
    if not isinstance(model.source, Network):
        raise ValueError("its long-axis part has no network")
    check_graph(model.source.onnx)
    half = SIZE // 2
    outputs = model.source.outputs(np.ones((1, WALL_CHANNELS, half, half), np.float32))
    shapes = [(1, len(Label) + 1, SIZE, SIZE), (1, len(ENDS), half, half), (1, VERDICTS)]
    finite = all(np.isfinite(array).all() for array in (*outputs, model.prior.costs))
    if not finite or [array.shape for array in outputs] != shapes:
        raise ValueError("its long-axis part gives no usable likelihoods")


def _read(path: Path, layout: Layout = RING) -> Model:
    with zipfile.ZipFile(path) as archive:
        if max(path.stat().st_size, sum(member.file_size for member in archive.infolist())) > MAX_BYTES:
            raise InputError(
                f"{named(path.name)} is larger than the limit for a model, {MAX_BYTES >> 20} MiB."
            )
    arrays = dict(np.load(io.BytesIO(path.read_bytes()), allow_pickle=False))
    text = arrays["header"].tobytes()
    check_version(path, pydantic.TypeAdapter(dict).validate_json(text)["format_version"], FORMAT_VERSION)
    part = {
        name.removeprefix(LONG_AXIS): array for name, array in arrays.items() if name.startswith(LONG_AXIS)
    }
    return replace(_model(arrays, layout), long_axis=_model(part, ARCH) if part else None)


def _model(arrays: dict[str, np.ndarray], layout: Layout) -> Model:
    header = _Header.model_validate_json(arrays["header"].tobytes())
    source = (
        Network(arrays["network"].tobytes())
        if header.evidence == "network"
        else MixtureSource(_unpack("regions", arrays, len(Label), FEATURES))
    )
    return Model(
        source, ShapePrior(_unpack("prior", arrays, layout.groups.max() + 1, 1), layout), header.weights
    )


def _pack(name: str, mixtures: tuple[Mixture, ...]) -> dict[str, np.ndarray]:
    arrays = {
        f"{name}_{field.name}": np.concatenate([getattr(mixture, field.name) for mixture in mixtures])
        for field in fields(Mixture)
    }
    return arrays | {f"{name}_components": np.array([len(mixture.weights) for mixture in mixtures], np.int64)}


def _unpack(name: str, arrays: dict[str, np.ndarray], count: int, dimensions: int) -> tuple[Mixture, ...]:
    components = arrays[f"{name}_components"]
    if len(components) != count or arrays[f"{name}_means"].shape != (components.sum(), dimensions):
        raise ValueError(f"its {name} mixtures have the wrong shape")
    parts = (
        np.split(arrays[f"{name}_{field.name}"], np.cumsum(components)[:-1]) for field in fields(Mixture)
    )
    return tuple(Mixture(*parameters) for parameters in zip(*parts, strict=True))

"""The two sources of evidence: the paper's mixtures on Gabor features, and a network."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np

from myotag._runtime.threads import in_parallel
from myotag.core.arrays import Images
from myotag.segmentation.evidence.gabor import gabor_features
from myotag.segmentation.evidence.network_inputs import wall_inputs
from myotag.segmentation.mixture import Mixture, log_densities
from myotag.tags import TagPattern

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

# Frames that pass through a network together: few enough to stay in the processor's cache.
BATCH = 4


class Source(Protocol):
    """Turns a window's frames into class log-likelihoods."""

    def log_likelihoods(self, frames: Images, tags: TagPattern | None, chosen: list[int]) -> Images:
        """For the chosen frames, shape (chosen, classes, size, size). Classes start as in `Label`."""
        ...


@dataclass(frozen=True, eq=False)
class MixtureSource:
    """A mixture for each of background, cavity and myocardium (Xiang et al., Eq. 7)."""

    mixtures: tuple[Mixture, ...]

    def log_likelihoods(self, frames: Images, tags: TagPattern | None, chosen: list[int]) -> Images:
        """See `Source`. Each frame is judged alone."""

        def judge(frame: int) -> Images:
            features = gabor_features(frames[frame], tags)
            return log_densities(self.mixtures, features.reshape(len(features), -1).T)

        return np.reshape(in_parallel(judge, chosen), (len(chosen), -1, *frames.shape[1:]))


@dataclass(frozen=True, eq=False)
class Network:
    """An ONNX graph, run on one thread so that results never depend on the number of cores."""

    onnx: bytes

    @cached_property
    def _session(self) -> "InferenceSession":
        # ONNX Runtime reports its use to its maker unless told not to. The variable must precede the import;
        # the call covers a program that has imported it already.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        # It would also take a format of its own, which `check_graph` does not read.
        options.add_session_config_entry("session.load_model_format", "ONNX")
        return onnxruntime.InferenceSession(self.onnx, options, providers=["CPUExecutionProvider"])

    def __call__(self, inputs: Images) -> Images:
        """Logits for inputs of shape (count, channels, rows, columns)."""
        return self.outputs(inputs)[0]

    def outputs(self, inputs: Images) -> list[Images]:
        """The logits, and whatever else the graph gives."""
        session, batches = self._session, np.split(inputs, range(BATCH, len(inputs), BATCH))
        results = in_parallel(lambda batch: session.run(None, {"inputs": batch}), batches)
        return [np.concatenate(output) for output in zip(*results, strict=True)]

    def log_likelihoods(self, frames: Images, tags: TagPattern | None, chosen: list[int]) -> Images:
        """See `Source`. A fourth class is the right ventricle's pool."""
        return self(wall_inputs(frames, chosen))

"""A result folder under review: its corrections, their history, and the result that follow from them."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from threading import RLock

from myotag.core.errors import InputError
from myotag.correction import Correction, Corrections
from myotag.pipeline import correct
from myotag.report.page import NAME as REPORT
from myotag.result import Result
from myotag.review.edits import SliceEditor
from myotag.review.seg_sources import with_sources
from myotag.segmentation.model import BUNDLED_MODELS, Model, load_model
from myotag.store import archive
from myotag.store import corrections as stored
from myotag.store.folder import RECORD, check_writable

# A file that shows that each export was made.
_EXPORTS = {"seg": "seg/phase-000.dcm", "points": "points.csv", "vtk": "wall.pvd"}
# An editor holds its slice's evidence, some megabytes.
_EDITORS_KEPT = 16


@dataclass(frozen=True, eq=False)
class _Step:
    corrections: Corrections
    slice: int | None = None


class Session:
    """Every edit is on disk when its method returns. Any thread may call them."""

    def __init__(self, directory: Path | str, model: Model | Path | str | None = None) -> None:
        self.directory = Path(directory)
        self._result = archive.load_result(self.directory)
        check_writable(self.directory)
        self.automatic = automatic = self._result.automatic or self._result
        loaded = _model_of(automatic, model)
        self._editor = lru_cache(_EDITORS_KEPT)(lambda index: SliceEditor(automatic, index, loaded))
        self._digest = stored.images_hash(automatic.study)
        self._stamps = self._read_stamps()
        self._done = [_Step(stored.read_corrections(self.directory, automatic.study) or {})]
        self._undone: list[_Step] = []
        self._measured: Corrections | None = None
        self._saved = self._result.corrections
        # Two locks, so that a pin need not wait while strain is measured. Measuring is taken first.
        self._editing, self._measuring = RLock(), RLock()

    @property
    def can_undo(self) -> bool:
        """Whether there is an edit of this run to take back."""
        return len(self._done) > 1

    @property
    def can_redo(self) -> bool:
        """Whether the last change was an undo."""
        return bool(self._undone)

    @property
    def unsaved(self) -> bool:
        """Whether the outputs lag behind the corrections."""
        return not stored.same_corrections(self._done[-1].corrections, self._saved)

    def prepare(self, index: int) -> None:
        """Get ready to edit a slice."""
        with self._editing:
            self._editor(self._checked(index)).prepare(self._done[-1].corrections.get(index, Correction()))

    def edit(self, index: int, change: Callable[[SliceEditor, Correction], Correction]) -> Correction:
        """Apply one of `SliceEditor`'s edits to a slice."""
        with self._editing:
            corrections = dict(self._carried())
            editor = self._editor(self._checked(index))
            correction = change(editor, corrections.pop(index, Correction()))
            if not correction.is_empty:
                corrections[index] = correction
            self._write(corrections)
            self._done.append(_Step(corrections, index))
            self._undone.clear()
            return correction

    def judge(self, index: int, verdict: str | None) -> None:
        """Accept a slice as it now stands, exclude it, or take that back."""
        with self._measuring, self._editing:
            seen = tuple(reason.code for reason in self.result().views[self._checked(index)].strain_reasons)
            self.edit(index, lambda editor, old: editor.verdict(old, verdict, seen))

    def undo(self) -> int | None:
        """Take back the last edit, and say which slice it was on."""
        with self._editing:
            if not self.can_undo:
                return None
            self._write(self._done[-2].corrections)
            self._undone.append(self._done.pop())
            return self._undone[-1].slice

    def redo(self) -> int | None:
        """Make again the edit that was last taken back, and say which slice it is on."""
        with self._editing:
            if not self.can_redo:
                return None
            self._write(self._undone[-1].corrections)
            self._done.append(self._undone.pop())
            return self._done[-1].slice

    def result(self) -> Result:
        """The result with every edit carried through the cycle and measured."""
        with self._measuring:
            corrections = self._carried()
            if corrections is not self._measured:
                self._result, self._measured = correct(self._result, corrections), corrections
            return self._result

    def save(self) -> None:
        """Write again every output that the folder holds."""
        with self._measuring, self._editing:
            self._check_alone()
            check_writable(self.directory)
            result, names = self.result(), json.loads((self.directory / RECORD).read_bytes())["files"]
            exports = [export for export, name in _EXPORTS.items() if name in names]
            if "seg" in exports:
                study = with_sources(
                    result.study, [self.directory / name for name in names if name.startswith("seg/")]
                )
                result = replace(
                    result,
                    study=study,
                    automatic=result.automatic and replace(self.automatic, study=study),
                )
            result.save(self.directory, export=exports, report=REPORT in names, overwrite=True)
            self._stamps, self._saved = self._read_stamps(), result.corrections

    def _carried(self) -> Corrections:
        """The corrections, once the last pin has reached the other frames."""
        with self._editing:
            step = self._done[-1]
            waiting = {
                index: correction for index, correction in step.corrections.items() if correction.uncarried
            }
            if waiting:
                carried = {
                    index: self._editor(index).carry(correction) for index, correction in waiting.items()
                }
                step = replace(step, corrections={**step.corrections, **carried})
                self._write(step.corrections)
                self._done[-1] = step
            return step.corrections

    def _checked(self, index: int) -> int:
        self.automatic.study.slice_at(index)
        return index

    def _write(self, corrections: Corrections) -> None:
        self._check_alone()
        stored.write_corrections(self.directory, self._digest, corrections)
        self._stamps = self._read_stamps()

    def _check_alone(self) -> None:
        if self._read_stamps() != self._stamps:
            raise InputError(
                "Another program has changed this result or its corrections. Start myotag review again."
            )

    def _read_stamps(self) -> list[tuple[int, int] | None]:
        paths = (self.directory / archive.NAME, self.directory / stored.NAME)
        return [(path.stat().st_ino, path.stat().st_mtime_ns) if path.exists() else None for path in paths]


def _model_of(result: Result, given: Model | Path | str | None) -> Model:
    if given is None and result.options.model in BUNDLED_MODELS:
        return load_model(result.options.model)
    if given is None or (model := load_model(given)).digest != result.model_hash:
        raise InputError(
            f"This result was made with the model whose hash starts {result.model_hash[:12]}. "
            "Give that model's file with `model`."
        )
    return model

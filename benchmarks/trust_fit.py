"""Fits the weights of the sources of error to phantoms, and writes them into the package."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from benchmarks.trust_pairs import Pair
from myotag.core.arrays import Floats
from myotag.measures.strain import MID
from myotag.measures.summaries import SUMMARIES
from myotag.pipeline.judging import sources_of_error
from myotag.uncertainty.borders import ALONG, border_terms
from myotag.uncertainty.estimates import HALF_WIDTH
from myotag.uncertainty.summaries import measure_terms, peak_deviations, summary_terms
from myotag.uncertainty.weights import WEIGHTS, Terms

PEAK = SUMMARIES.index("peak")
COVERAGE = 0.955
# Errors have heavy tails, as Student's t has with so many degrees of freedom.
FREEDOM = 4
# Each term is worth this share of the samples before any is seen. One that our phantoms hardly exercise may
# matter on other scans, and must not vanish.
PRIOR_SHARE = 0.003
# A spoiled real cine has these errors in common with its clean form, but for about this share.
SHARED_TERMS, UNSHARED = ("least", "size", "borders", "late start"), 0.6
# An index is often exactly right, which no width explains.
LEAST_MISS = 0.001

# A row of weights, its terms, and the errors that they should explain.
Sample = tuple[str, Terms, Floats]


def fit_weights(pairs: Sequence[Pair]) -> None:
    """Each stage's terms depend on the weights of the one before."""
    pairs = [pair for pair in pairs if pair.misses is not None]
    for stage in (_borders, _along, _measures, _summaries):
        rows = defaultdict(list)
        for pair in pairs:
            for row, terms, misses in stage(pair):
                columns = np.broadcast_arrays(misses, pair.wall is None, *terms.values())
                rows[row, *terms].append(np.reshape(columns, (len(columns), -1)))
        for (row, *names), tables in rows.items():
            table = np.concatenate(tables, axis=1)
            misses, is_real, *terms = table[:, np.isfinite(table).all(axis=0)]
            weights = _fitted(np.array(terms), misses, is_real > 0)
            WEIGHTS[row] = {name: float(f"{weight:.2g}") for name, weight in zip(names, weights, strict=True)}
    lines = (f"  {json.dumps(row)}: {json.dumps(weights)}" for row, weights in WEIGHTS.items())
    Path(str(files("myotag.uncertainty") / "weights.json")).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def _fitted(terms: Floats, misses: Floats, is_real: np.ndarray) -> Floats:
    """The most likely weights, scaled to give the `COVERAGE` on phantoms."""
    usual = np.mean(terms**2, axis=1) + 1e-30
    squares, observed = terms**2 / usual[:, None], misses**2 / np.median(misses[misses > 0]) ** 2

    def cost(logs: Floats) -> tuple[float, Floats]:
        weights = np.exp(logs)
        variances = weights @ squares + 1e-9
        ratios = observed / (FREEDOM * variances)
        slopes = (1 - (FREEDOM + 1) * ratios / (1 + ratios)) / variances
        prior = PRIOR_SHARE * (len(logs) * np.log(weights.sum()) - logs.sum())
        pull = PRIOR_SHARE * (len(logs) * weights / weights.sum() - 1)
        value = np.mean(np.log(variances) + (FREEDOM + 1) * np.log1p(ratios))
        return value + prior, weights * (squares @ slopes) / len(slopes) + pull

    weights = np.sqrt(np.exp(minimize(cost, np.full(len(terms), -1.0), jac=True).x) / usual)
    ratios = misses / np.sqrt(weights**2 @ terms**2 + 1e-30)
    return weights * np.quantile(ratios[~is_real], COVERAGE) / HALF_WIDTH


def _borders(pair: Pair) -> Iterator[Sample]:
    view = pair.view
    if pair.wall and view.segmentation.expected_dice is not None and pair.kind != "Late starts":
        outwards = pair.wall.chart.locate(view.wall.at(ALONG, np.zeros(1))[:, 0])[1]
        terms = border_terms(pair.cine, view.segmentation, view.motion, view.strain.end_systolic_frame)
        yield "borders", terms, np.abs(outwards.mean()) / view.wall.scale


def _along(pair: Pair) -> Iterator[Sample]:
    terms, misses = dict(sources_of_error(pair.cine, pair.view).terms), pair.misses[PEAK, 0, :, MID]
    if not pair.wall:
        terms |= {name: UNSHARED * terms[name] for name in SHARED_TERMS}
    for row, part in (("view", 0), ("segment", slice(1, None))):
        yield row, {name: term[part] for name, term in terms.items()}, misses[part]


def _measures(pair: Pair) -> Iterator[Sample]:
    if pair.wall:
        misses, along = pair.misses[PEAK], sources_of_error(pair.cine, pair.view).deviations
        for place, row, terms in measure_terms(pair.view.strain.summaries, along):
            yield row, terms, misses[place]


def _summaries(pair: Pair) -> Iterator[Sample]:
    """Those of strain along the wall, which are the ones that are quoted."""
    strain = pair.view.strain
    of_peaks = peak_deviations(strain.summaries, sources_of_error(pair.cine, pair.view).deviations)
    rows = summary_terms(strain.summaries, strain.curves, strain.usable, strain.phases, of_peaks)
    for row, misses in zip(rows, pair.misses, strict=True):
        if row and pair.wall and pair.kind != "Late starts":
            terms = {name: np.broadcast_to(term, misses.shape)[0, :, MID] for name, term in row[1].items()}
            yield row[0], terms, np.maximum(misses[0, :, MID], LEAST_MISS)

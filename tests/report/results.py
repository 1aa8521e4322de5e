"""Results of the kinds that a page must cope with."""

from dataclasses import replace
from functools import cache

import numpy as np

import myotag
from myotag.core.reasons import Reason
from myotag.core.study import Slice, Study
from myotag.result import NOT_FITTED
from tests.studies import analyzed, one_slice

MARKUP = '</script><img src=x onerror="document.title=1"><!-- $entry & "quotes"'


def flagged(index=2, reason="A doubt."):
    """The three slices, of which just one needs review, with no heart fitted to them."""
    slices = [
        replace(
            each,
            segmentation=replace(each.segmentation, reasons=(Reason("test", reason),) * (at == index)),
            strain_reasons=(),
        )
        for at, each in enumerate(analyzed().slices)
    ]
    return replace(analyzed(), slices=tuple(slices), heart=NOT_FITTED, heart_strain=None)


def named(result, name):
    return replace(result, options=replace(result.options, name=name))


def with_lost_segment(result, index=1):
    """One slice's first segment is not trusted after frame 1, and has no summaries."""
    strain = result.slices[index].strain
    trusted, summaries = (
        replace(table, values=table.values.copy()) for table in (strain.trusted, strain.summaries)
    )
    trusted.at(segment=1).values[2:], summaries.at(segment=1).values[:] = False, np.nan
    lost = replace(result.slices[index], strain=replace(strain, trusted=trusted, summaries=summaries))
    return replace(result, slices=(*result.slices[:index], lost, *result.slices[index + 1 :]))


@cache
def bare():
    """One slice with no times and no geometry, so with numbered sectors."""
    part = one_slice().study.slices[0]
    return myotag.analyze(Study((Slice(part.frames, part.spacing_mm),)))


@cache
def one_image():
    part = one_slice().study.slices[0]
    return myotag.segment(Study((Slice(part.frames[3:4], part.spacing_mm),)))


@cache
def blank():
    return myotag.analyze(Study((Slice(np.zeros((3, 40, 64), np.float32), (1.2, 2.0)),)))

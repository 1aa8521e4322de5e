"""The last step: strain in the definition that was asked for. Status and trust stay as they were judged."""

from dataclasses import replace

from myotag.core.options import StrainDefinition
from myotag.core.study import Slice
from myotag.heart import Heart
from myotag.heart.measuring import heart_strain_in
from myotag.measures import measure_strain
from myotag.measures.engineering import slopes
from myotag.result import Result
from myotag.view_result import SliceResult


def express(result: Result) -> Result:
    """Strain is converted point by point, before any mean or peak is taken."""
    definition, heart, strain = result.options.strain, result.heart, result.heart_strain
    if definition == StrainDefinition.GREEN_LAGRANGE:
        return result
    if strain and isinstance(heart, Heart):
        result = replace(result, heart_strain=heart_strain_in(definition, heart, strain))
    pairs = zip(result.study.views, result.views, strict=True)
    return result.with_views([_view_in(definition, cine, view) for cine, view in pairs])


def _view_in(definition: StrainDefinition, cine: Slice, view: SliceResult) -> SliceResult:
    judged = view.strain
    if not (judged and view.motion and view.wall and view.layout) or judged.definition == definition:
        return view
    own = measure_strain(
        view.motion, view.wall, cine.times_ms, view.layout, view.given_end_systole, definition=definition
    )
    errors = judged.errors and replace(
        judged.errors, values=judged.errors.values * slopes(own.summaries, definition).values
    )
    strain = replace(
        judged,
        curves=own.curves,
        rates=own.rates,
        summaries=own.summaries,
        errors=errors,
        definition=definition,
    )
    return replace(view, strain=strain)

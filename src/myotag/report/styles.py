"""How pages name and round each measure."""

from myotag.core.options import StrainDefinition
from myotag.export.documents import Document
from myotag.heart import HEART_MEASURES, Quantity
from myotag.measures import Measure
from myotag.measures.engineering import scale_limit

# For columns and buttons. Other measures go by their titles.
_SYMBOLS = {
    "gcs": "GCS",
    "gls": "GLS",
    "grs": "GRS",
    "edv_ml": "EDV",
    "esv_ml": "ESV",
    "ejection_fraction": "EF",
}
_UNITS = {
    **{"fraction": "", "0 to 1": "", "per second": "/s"},
    **{"degrees": "°", "degrees per cm": "°/cm", "degrees per second": "°/s"},
}
_STRAINS = {
    StrainDefinition.GREEN_LAGRANGE: "Green-Lagrange strain, (L² \N{MINUS SIGN} L₀²) / 2L₀², as a fraction.",
    StrainDefinition.ENGINEERING: "Engineering strain, (L \N{MINUS SIGN} L₀) / L₀, as a fraction.",
}


def strain_note(definition: str) -> str:
    """What a page says of the strain that it holds."""
    return _STRAINS[StrainDefinition(definition)]


def heart_styles() -> dict[str, Document]:
    """For each of the heart's measures. A page shows `factor` times the value in the files."""
    styles: dict[str, Document] = {
        name: {
            key: getattr(measure, key) for key in ("title", "group", "headline", "digits", "rests_on_prior")
        }
        | {"symbol": _SYMBOLS.get(name, measure.title), "unit": _UNITS.get(measure.unit, measure.unit)}
        for name, measure in HEART_MEASURES.items()
    }
    styles["ejection_fraction"] |= {"factor": 100, "unit": "%", "digits": 0}
    return styles


def map_style(measure: Measure | Quantity, strain: StrainDefinition) -> Document:
    """For a measure that has a value in each segment."""
    symbol = measure.symbol if isinstance(measure, Measure) else measure.name.capitalize()
    return {
        "key": measure.name,
        "name": measure.title,
        "symbol": symbol,
        "digits": measure.digits,
        "limit": scale_limit(measure.name, measure.limit, strain),
    }

"""How pages name and round each measure."""

from myotag.export.documents import Document
from myotag.heart import HEART_MEASURES, Quantity
from myotag.measures import Measure

# What a page opens on, by their short names.
HEADLINES = {
    "gcs": "GCS",
    "gls": "GLS",
    "grs": "GRS",
    "twist_deg": "Twist",
    "ejection_fraction": "EF",
    "mass_g": "Mass",
}
_UNITS = {"fraction": "", "0 to 1": "", "degrees": "°", "degrees per cm": "°/cm", "degrees per second": "°/s"}


def heart_styles() -> dict[str, Document]:
    """For each of the heart's measures. A page shows `factor` times the value in the files."""
    styles: dict[str, Document] = {
        name: {
            "title": measure.title,
            "symbol": HEADLINES.get(name),
            "unit": _UNITS.get(measure.unit, measure.unit),
            "digits": measure.digits,
            "rests_on_prior": measure.rests_on_prior,
        }
        for name, measure in HEART_MEASURES.items()
    }
    styles["ejection_fraction"] |= {"factor": 100, "unit": "%", "digits": 0}
    return styles


def map_style(measure: Measure | Quantity) -> Document:
    """For a measure that has a value in each segment."""
    symbol = measure.symbol if isinstance(measure, Measure) else measure.name.capitalize()
    return {
        "key": measure.name,
        "name": measure.title,
        "symbol": symbol,
        "digits": measure.digits,
        "limit": measure.limit,
    }

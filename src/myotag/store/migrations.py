"""From the documents of earlier formats to today's."""

import re
from typing import Any

import numpy as np

from myotag.store.fields import StoredArray

Node = dict[str, Any]

# Format 1 held sentences alone. This is how each began.
_CODES_1 = {
    "No short-axis ring": "no-ring",
    "No tags were found": "untagged",
    "Untagged images": "untagged",
    "Part of the ring": "part-open",
    "The images show the wall's borders": "poor-borders",
    "No clear, closed ring": "no-clear-ring",
    r"In frame \d+ the contours": "far-from-locator",
    "The wall reaches the edge": "at-edge",
    "The ventricle is larger": "too-large",
    "The ventricle is elongated": "elongated",
    "This ring is not in line": "off-axis",
    "A person excluded": "excluded",
    "An open ring": "open-ring",
    "Tag lines in one direction": "one-direction",
    "No frame follows": "nothing-after-tags",
    "Tags are first fresh": "late-reference",
    "The tags could not be followed": "tags-lost",
    "Tags faded or were lost during": "segments-lost",
    "Tags faded or were lost after": "tags-lost-before-relaxing",
    "The wall hardly shortens": "hardly-shortens",
    "The wall is still shortening": "still-shortening",
    "Volumes need": "no-volumes",
}
# The doubts about strain that a page of format 1 could show, and a person vouch for.
_SEEN_1 = (
    "untagged",
    "open-ring",
    "one-direction",
    "nothing-after-tags",
    "late-reference",
    "hardly-shortens",
    "still-shortening",
)
_MEASURES_1 = ["ecc", "err", "e1", "e2", "rotation_deg"]
_LAYERS_1 = ["endo", "mid", "epi", "wall"]
_SUMMARIES_1 = ["end_systolic", "peak", "time_to_peak_ms", "systolic_rate", "early_diastolic_rate"]
_PROFILES_1 = {"curvature": 3.0, "margin_mm": 1.0, "levelling_mm": 4.0}
_IMAGES = ("frame", "row", "column")
_AXES_1 = {
    "frames": _IMAGES,
    **dict.fromkeys(("times_ms", "closed_shares", "cavity_ml", "twist_deg", "trusted"), ("frame",)),
    **dict.fromkeys(("origin", "x_axis", "y_axis"), ("lps",)),
    **dict.fromkeys(("endocardium", "epicardium"), ("point", "xy")),
    **dict.fromkeys(("middle_mm", "half_mm"), ("spoke",)),
    "affine": ("ras", "voxel"),
    "wave_vectors": ("direction", "xy"),
    "septum_ends": ("end", "xy"),
    "center": ("xy",),
    "coefficients": ("frame", "knot", "profile", "xy"),
}


def corrections_from_format_1(content: Node) -> Node:
    """Format 1 knew rings of an adult's size alone."""
    slices = {}
    for index, stored in content["slices"].items():
        slices[index] = _edits(stored) | {
            "reasons": _reasons(stored["reasons"]),
            "scale": 1.0,
            "expected_dice": None,
            "view": None,
            "sides": None,
        }
    return content | {"slices": slices}


def _edits(node: Node) -> Node:
    """Format 1 had one verdict, said only whether strain had been seen, and knew fewer edits."""
    return {name: value for name, value in node.items() if name not in ("verdict", "saw_strain")} | {
        "accepted": node["verdict"] == "accepted",
        "excluded": node["verdict"] == "excluded",
        "seen": list(_SEEN_1) if node["saw_strain"] else [],
        "strain_dropped": False,
        "anchors": [],
        "anchored_from": None,
        "reference_frame": None,
        "end_systolic_frame": None,
        "level": None,
        "bad_stretches": [],
    }


def result_from_format_1(document: Node) -> Node:
    """Format 1 was a tree of classes, in which arrays had no names for their axes."""
    findings, automatic = document["findings"], document.get("automatic")
    study: Node = _named(findings["study"]) | {"long_axis": [], "heart_size_mm": None}
    study["slices"] = [
        _named(cine)
        | {
            "plane": cine["plane"] and _named(cine["plane"]),
            "tag_sources": [StoredArray(images.values, _IMAGES) for images in cine["tag_sources"]],
            "tag_waves": None,
            "warnings": _reasons(cine["warnings"]),
        }
        for cine in study["slices"]
    ]
    return {"study": study, "findings": _findings(findings), "automatic": automatic and _findings(automatic)}


def _named(node: Node) -> Node:
    """A record whose own arrays have their axes' names, and whose level is plain text."""
    named = dict(node)
    for name, value in node.items():
        if isinstance(value, StoredArray) and name in _AXES_1:
            named[name] = StoredArray(value.values, _AXES_1[name])
        elif name == "level" and value:
            named[name] = value["level"]
    return named


def _reason(sentence: str) -> dict[str, str]:
    """The sentence with its code. Those that are not listed came from the readers."""
    code = next((code for start, code in _CODES_1.items() if re.match(start, sentence)), "input")
    return {"code": code, "sentence": sentence}


def _reasons(sentences: list[str]) -> list[dict[str, str]]:
    return list(map(_reason, sentences))


def _findings(node: Node) -> Node:
    volumes = node["volumes"]
    return node | {
        "slices": list(map(_view, node["slices"])),
        "options": _named(node["options"])
        | {"heart_size": None, "masks": False, "reference_frame": None, "end_systolic_frame": None}
        | {"name": None, "strain": "green-lagrange"},
        "long_axis": [],
        "heart": {
            "missing": {
                "code": "not-fitted",
                "sentence": "No heart was fitted. Analyze the study to get one.",
            }
        },
        "heart_strain": None,
        "scale": 1.0,
        "volumes": {"missing": _reason(volumes)}
        if isinstance(volumes, str)
        else {"measured": _named(volumes) | {"smallest_ml": None}},
        "twist": node["twist"] and _twist(node["twist"]),
    }


def _twist(node: Node) -> Node:
    """Its peak and its end-systolic value were those of frames."""
    twist_deg, trusted, end = node["twist_deg"].values, node["trusted"].values, node["end_systolic_frame"]
    return _named(node) | {
        "peak_deg": twist_deg[np.argmax(np.abs(twist_deg) * trusted)],
        "end_systolic_deg": twist_deg[end] if trusted[end] else np.nan,
    }


def _view(node: Node) -> Node:
    correction, accepted = node.get("correction"), []
    if node["contours"] and correction and correction["verdict"] == "accepted":
        accepted = node["contour_reasons"] + (node["strain_reasons"] if correction["saw_strain"] else [])
    return {
        "tags": node["tags"] and _named(node["tags"]) | {"fresh_frame": None},
        "segmentation": _segmentation(node, node["contour_reasons"]),
        "motion": node["motion"] and _motion(node["motion"], node["tags"]["wave_vectors"].values),
        "layout": node["layout"] and {"ring": _named(node["layout"])},
        "strain": node["strain"] and _strain(node["strain"]),
        "strain_reasons": _reasons(node["strain_reasons"]),
        "accepted_reasons": _reasons(accepted),
        "notes": [],
        "correction": correction and _correction(correction),
        "given_end_systole": None,
    }


def _wall(node: Node) -> Node:
    return _named(node) | {"scale": 1.0, "closed": True}


def _segmentation(node: Node, sentences: list[str]) -> Node:
    return _named(node) | {
        "walls": list(map(_wall, node["contours"])),
        "reasons": _reasons(sentences),
        "view": None,
        "sides": None,
        "drawn": [],
        "expected_dice": None,
    }


def _correction(node: Node) -> Node:
    return _edits(node) | {
        "drawing": node["drawing"] and _segmentation(node["drawing"], node["drawing"]["reasons"]),
        "uncarried": node["uncarried"] and _wall(node["uncarried"]),
    }


def _motion(node: Node, wave_vectors: np.ndarray) -> Node:
    """Only the weaker direction's confidence was kept, and not how the tags had bent."""
    named = _named(node)
    directions = wave_vectors / np.linalg.norm(wave_vectors, axis=1, keepdims=True)
    quality = node["quality"].values[:, None].repeat(len(directions), axis=1)
    return named | {
        "chart": {"ring": named | {"scale": 1.0}},
        "profiles": _PROFILES_1,
        "quality": StoredArray(quality, ("frame", "direction", "station")),
        "bend": StoredArray(np.zeros_like(node["coefficients"].values[0]), ("knot", "profile", "xy")),
        "directions": StoredArray(directions, ("direction", "xy")),
        "noise_mm": None,
        "slip_chance": None,
    }


def _strain(node: Node) -> Node:
    labels = {
        "summary": _SUMMARIES_1,
        "measure": _MEASURES_1,
        "segment": node["segments"],
        "layer": _LAYERS_1,
    }

    def labelled(values: np.ndarray, *axes: str) -> Node:
        return {
            "values": StoredArray(values, axes),
            "labels": {axis: labels[axis] for axis in axes if axis in labels},
        }

    summaries = np.stack([node[name].values for name in _SUMMARIES_1])
    return (
        _named(node)
        | {
            name: labelled(node[name].values, "measure", "frame", "segment", "layer")
            for name in ("curves", "rates")
        }
        | {name: labelled(node[name].values, "frame", "segment") for name in ("confidence", "trusted")}
        | {"summaries": labelled(summaries, "summary", "measure", "segment", "layer")}
        | {
            "reasons": _reasons(node["reasons"]),
            "valve_descent_mm": None,
            "definition": "green-lagrange",
            "errors": None,
        }
    )

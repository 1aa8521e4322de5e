"""Ways to spoil a cine. Each takes a clean one, a neighbouring slice and a generator, and returns frames."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from myotag.core.arrays import Floats, Images, Indices
from myotag.core.study import Slice
from myotag.core.wall import Wall


def reordered(cine: Slice, order: Indices | slice | list[int]) -> Slice:
    """These frames of a cine, with no times."""
    sources = tuple(images[order] for images in cine.tag_sources)
    return replace(cine, frames=cine.frames[order], tag_sources=sources, times_ms=None)


def joined(*cines: Slice) -> Slice:
    """Cines end to end, with no times."""
    sources = tuple(map(np.concatenate, zip(*(cine.tag_sources for cine in cines), strict=True)))
    frames = np.concatenate([cine.frames for cine in cines])
    return replace(cines[0], frames=frames, tag_sources=sources, times_ms=None)


def changed(cine: Slice, frames: slice, change: Callable[[Images], Images]) -> Slice:
    """A cine with a change made to each of these frames."""

    def apply(images: Images) -> Images:
        images = images.copy()
        images[frames] = [change(image) for image in images[frames]]
        return images

    return replace(cine, frames=apply(cine.frames), tag_sources=tuple(map(apply, cine.tag_sources)))


def breathed(cine: Slice, start: int, jump_mm: Floats, wall: Wall | None = None) -> Slice:
    """From frame `start` on, all moves; or, given a wall, what is within 12 mm, and less up to 30 mm."""
    y, x = np.indices(cine.frames.shape[1:], np.float32)
    share = np.ones_like(x)
    if wall is not None:
        radius_mm = np.linalg.norm(wall.epicardium - wall.center, axis=1).mean()
        away_mm = np.hypot(x * cine.spacing_mm[0] - wall.center[0], y * cine.spacing_mm[1] - wall.center[1])
        share = np.interp(away_mm - radius_mm, (12, 30), (1, 0))
    from_x, from_y = (
        np.float32(at - share * mm / size)
        for at, mm, size in zip((x, y), jump_mm, cine.spacing_mm, strict=True)
    )
    return changed(
        cine,
        slice(start, None),
        lambda image: cv2.remap(image, from_x, from_y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE),
    )


@dataclass(frozen=True)
class Clean:
    """A cine to spoil, its wall, the wave vectors of its tags, and other slices of its stack, if any."""

    cine: Slice
    wall: Wall
    wave_vectors: Floats
    neighbours: tuple[Slice, ...] = ()


def spoiled(clean: Clean, rng: np.random.Generator) -> dict[str, Slice]:
    """One draw of every fault."""
    cine, count = clean.cine, len(clean.cine.frames)
    frames = np.arange(count)
    # Faults fall where they do harm: after the fresh tags, and before the wall has relaxed.
    one = int(rng.integers(3, max(4, 0.6 * count)))
    other = int(rng.choice(frames[(np.abs(frames - one) > 2) & (frames > 1)]))
    again = changed(cine, slice(None), lambda image: image + rng.normal(0, 0.03 * image.std(), image.shape))

    def swapped(first: int, second: int) -> Slice:
        return reordered(cine, np.select([frames == first, frames == second], [second, first], frames))

    angle = rng.uniform(0, 2 * np.pi)
    jump_mm = rng.uniform(5, 8) * np.array([np.cos(angle), np.sin(angle)])
    wave = clean.wave_vectors[rng.integers(len(clean.wave_vectors))]
    one_tag_mm = 2 * np.pi * wave / (wave @ wave) * rng.choice([-1, 1])
    faults = {
        "Frame replaced by another": reordered(
            joined(cine, again), np.where(frames == one, count + other, frames)
        ),
        "Frame repeated": reordered(cine, np.where(frames == one, one - 1, frames)),
        "Blank frame": changed(cine, slice(one, one + 1), np.zeros_like),
        "Neighbouring frames swapped": swapped(one, one + 1),
        "Distant frames swapped": swapped(one, other),
        "Reversed": reordered(cine, frames[::-1]),
        "Shifted cyclically": reordered(cine, np.roll(frames, rng.integers(count // 4 + 1, count - 2))),
        "Shuffled": reordered(cine, rng.permutation(count)),
        "In text order": reordered(cine, sorted(frames, key=lambda frame: str(frame + 1))),
        "Two beats": joined(cine, again),
        "Jump of 5-8 mm, whole image": breathed(cine, one, jump_mm),
        "Jump of 5-8 mm, heart and neighbours": breathed(cine, one, jump_mm, clean.wall),
        "Jump of one tag, whole image": breathed(cine, one, one_tag_mm),
        "Jump of one tag, heart and neighbours": breathed(cine, one, one_tag_mm, clean.wall),
    }
    if clean.neighbours:
        stack, slices = joined(cine, *clean.neighbours), 1 + len(clean.neighbours)
        faults |= {
            "Frame of another slice": reordered(stack, np.where(frames == one, count + one, frames)),
            "Slices end to end": stack,
            "Slices and frames scrambled": reordered(stack, slices * frames + rng.integers(slices)),
            "Slices interleaved": reordered(stack, frames % slices * count + frames // slices),
        }
    return faults

"""Ways to spoil a cine."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from myotag.checks import NOT_ONE_CINE
from myotag.core.arrays import Floats, Images, Indices
from myotag.core.polygons import headings
from myotag.core.study import Slice
from myotag.core.wall import Wall
from myotag.tags import TagPattern

# All that the checks can give.
CODES = NOT_ONE_CINE | {
    "blank-frame",
    "stray-frame",
    "repeated-frame",
    "abrupt-change",
    "starts-mid-beat",
    "breath-jump",
    "late-start",
    "too-few-frames",
}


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


def spoiled(
    cine: Slice, tags: TagPattern, wall: Wall, neighbours: Sequence[Slice], rng: np.random.Generator
) -> Iterator[tuple[str, str, Slice]]:
    """One draw of every fault: its name, the code of its cause, and the cine. Neighbours are of its stack."""
    count, fresh = len(cine.frames), tags.reference_frame
    frames = np.arange(count)
    # Faults fall where they do harm: after the fresh tags, and before the wall has relaxed.
    one = int(rng.integers(3, max(4, 0.6 * count)))
    other = int(rng.choice(frames[(np.abs(frames - one) > 2) & (frames > 1)]))
    again = changed(cine, slice(None), lambda image: image + rng.normal(0, 0.03 * image.std(), image.shape))

    def swapped(first: int, second: int) -> Slice:
        return reordered(cine, np.select([frames == first, frames == second], [second, first], frames))

    def with_frame(source: Slice, frame: int) -> Slice:
        return reordered(joined(cine, source), np.where(frames == one, count + frame, frames))

    yield "Frame replaced by another", "stray-frame", with_frame(again, other)
    yield "Frame repeated", "repeated-frame", with_frame(cine, one - 1)
    yield "Blank frame", "blank-frame", changed(cine, slice(one, one + 1), np.zeros_like)
    yield "Neighbouring frames swapped", "stray-frame", swapped(one, one + 1)
    yield "Distant frames swapped", "frames-out-of-order", swapped(one, other)
    yield "Shuffled", "frames-out-of-order", reordered(cine, rng.permutation(count))
    if count > 11:
        as_text = sorted(range(count), key=lambda frame: str(frame + 1))
        yield "In text order (1, 10, 11...)", "frames-out-of-order", reordered(cine, as_text)
    yield "Reversed", "frames-reversed", reordered(cine, frames[::-1])
    turned = np.roll(frames, rng.integers(count // 4 + 1, count - 2))
    yield "Shifted cyclically", "starts-mid-beat", reordered(cine, turned)
    yield "Two beats", "several-beats", joined(cine, again)
    if neighbours:
        stack, slices = joined(cine, *neighbours), 1 + len(neighbours)
        yield "Frame of another slice", "stray-frame", with_frame(neighbours[0], one)
        yield "Slices end to end", "slices-end-to-end", stack
        scrambled = slices * frames + rng.integers(slices)
        yield "Slices and frames scrambled", "frames-out-of-order", reordered(stack, scrambled)
        in_turn = frames % slices * count + frames // slices
        yield "Slices interleaved", "slices-interleaved", reordered(stack, in_turn)

    heading = headings(rng.uniform(0, 2 * np.pi))
    wave = rng.choice(tags.wave_vectors) * rng.choice([-1, 1])
    jumps_mm = {"3-5 mm": rng.uniform(3, 5) * heading, "5-8 mm": rng.uniform(5, 8) * heading}
    for size, jump_mm in (jumps_mm | {"one tag": 2 * np.pi * wave / (wave @ wave)}).items():
        yield f"Jump of {size}, whole image", "breath-jump", breathed(cine, one, jump_mm)
        yield f"Jump of {size}, near the heart", "breath-jump", breathed(cine, one, jump_mm, wall)

    for dropped in (1, 2, 3):
        yield f"First {dropped} missing", "late-start", reordered(cine, frames[fresh + dropped :])
    yield "Thinned to four or five frames", "too-few-frames", reordered(cine, frames[fresh :: count // 4])

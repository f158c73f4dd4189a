"""How well the doubt tells wrong frames from right ones, on the real footage that has a 3D reference.

python -m benchmarks.doubt
"""

import numpy as np

import mocap_app
from benchmarks.accuracy import SETS
from benchmarks.tables import heading, row
from mocap_app.skeleton import JOINT
from mocap_app.take import Person, Take

HIPS = slice(6, 8)


def errors(take: Take, person: Person, reference: dict) -> np.ndarray:
    """(F, 2) the mean joint error about the hips, after one scale for the clip, and the doubt."""
    truth = reference["joints"][person.frames]
    ours = take.camera.from_world(person.positions, person.frames)[:, [JOINT[name] for name in reference["names"]]]
    ours, truth = (each - each[:, HIPS].mean(1, keepdims=True) for each in (ours, truth))
    usable = np.isfinite(truth).all(2).sum(1) >= 9
    ours, truth = np.where(np.isnan(truth), np.nan, ours)[usable], truth[usable]
    scale = np.nansum(ours * truth) / max(np.nansum(ours**2), 1e-9)
    return np.c_[np.nanmean(np.linalg.norm(scale * ours - truth, axis=2), 1), person.doubt[usable]]


if __name__ == "__main__":
    frames = []
    for clip in sorted(clip for footage in SETS for clip in footage.glob("*.mp4")):
        take = mocap_app.capture(clip)
        for path in clip.parent.glob(f"{clip.stem}.*npz"):
            people = [found for person in take.people if len(found := errors(take, person, np.load(path)))]
            frames.append(min(people, key=lambda found: found[:, 0].mean() / len(found)))
    error, doubt = np.concatenate(frames).T
    heading("Doubt", "frames that are wrong by", "how many", "marked doubtful, %")
    for title, chosen in (
        ("over 150 mm", error > 0.15),
        ("60 to 150", abs(error - 0.105) <= 0.045),
        ("under 60", error < 0.06),
    ):
        row(title, str(chosen.sum()), f"{100 * (doubt[chosen] > 0.5).mean():.0f}")

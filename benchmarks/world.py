"""The whole app on rendered, held-out motion, given the true height and lens.

python -m benchmarks.world MOTION_DIR [--model NAME]
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import mocap_app
from mocap_app.kinematics.limbs import ARMS, LEGS, LIMB_JOINTS
from mocap_app.kinematics.rotations import Y, angle_between
from mocap_app.lift.inputs import RATE
from mocap_app.progress import silent
from mocap_app.settings import Settings, focal_pixels
from mocap_app.skeleton import JOINT, JOINTS, OFFSETS, STATURE, local_rotations
from mocap_app.solve.bones import share_forearm_twist
from mocap_app.system.files import atomic
from mocap_app.take import Take
from mocap_app.train import metrics
from mocap_app.train.data import bodies
from mocap_app.train.data.corpus import Corpus, Motion, bvh_files
from mocap_app.train.motion_cache import MotionCache
from mocap_app.train.render.takes import Tripod, render_take

LENGTH, EACH, WIDTH, HEIGHT, FOCAL = 150, 3, 960, 540, 28.0
ANKLES, WRISTS = ([limb.end for limb in limbs] for limbs in (LEGS, ARMS))


@dataclass(frozen=True, eq=False)
class Case:
    kind: str
    video: Path
    motion: Motion
    joints: np.ndarray
    tripod: Tripod


def speeds(points: np.ndarray) -> np.ndarray:
    return np.linalg.norm(points[2:] - points[:-2], axis=-1) * RATE / 2


def suitability(motion: Motion) -> dict[str, float]:
    """How good an example of each kind a range of frames is."""
    joints = bodies.place(motion, OFFSETS)[10:-10]  # A move must not be cut off by the take's ends.
    hips, feet = joints[:, 0], joints[:, ANKLES, 1]
    if motion.orientations[:, JOINT["chest"], 1, 1].min() < 0.3 or not -0.05 < np.median(feet.min(1)) < 0.2:
        return {}
    pace, airborne = speeds(hips * [1, 0, 1]).mean(), feet.min(1).max() - np.median(feet.min(1))
    facing = motion.orientations[:, 0, :, 2]
    return {
        "run": pace * (pace > 1.5),
        "walk": np.linalg.norm(hips[-1] - hips[0]) * (pace < 1.5) * (airborne < 0.1),
        "jump": airborne * (airborne > 0.15) * (pace < 1) * (feet[[0, -1]].min(1).max() < 0.15),
        "sit or squat": np.ptp(hips[:, 1]) * (airborne < 0.08),
        "kick": speeds(joints[:, ANKLES]).max() * (feet.max() > 0.6) * (airborne < 0.15),
        "punch": speeds(joints[:, WRISTS]).max() * (pace < 0.5) * (airborne < 0.1),
        "turn": np.ptp(np.unwrap(np.arctan2(facing[:, 0], facing[:, 2]))) * (airborne < 0.15),
    }


def choose(corpus: Corpus) -> Iterator[tuple[str, str, Motion]]:
    """The best few ranges of each kind, each from another take."""
    ranked = defaultdict(list)
    for take, frames in enumerate(np.diff(corpus.starts)):
        for start in range(0, max(frames - LENGTH, 1), 60):
            span = np.arange(start, min(start + LENGTH, frames))
            for kind, score in suitability(corpus.play(span, take)).items() if len(span) > RATE else ():
                if score > 0:
                    ranked[kind].append((score, take, span))
    used = set()
    for kind, candidates in ranked.items():
        best = {take: span for _, take, span in sorted(candidates, key=lambda c: c[0]) if take not in used}
        order = sorted(best, key=lambda take: -max(c[0] for c in candidates if c[1] == take))
        for take in order[:EACH]:
            used.add(take)
            yield kind, f"{corpus.names[take]}-{best[take][0]}", corpus.play(best[take], take)


def cases(folder: Path) -> Iterator[Case]:
    data = MotionCache(bvh_files(folder), 500, 0, "blazepose", silent)
    for number, (kind, name, motion) in enumerate(sorted(choose(data.corpus), key=lambda case: case[:2])):
        rng = np.random.default_rng(number)
        joints = bodies.place(motion, data.bodies.offsets[number])
        facing = motion.orientations[:, 0, :, 2].mean(0)
        bearing = np.arctan2(facing[0], facing[2]) + rng.uniform(-1.3, 1.3)
        tripod = Tripod.framing(joints, bearing, rng.uniform(0.8, 2), focal_pixels(FOCAL, WIDTH, HEIGHT), WIDTH, HEIGHT)
        video = data.folder / f"{name}.mp4"
        if not video.exists():
            with atomic(video) as draft:
                render_take(draft, motion, data.bodies, number, tripod, rng)
        yield Case(kind, video, motion, joints, tripod)


def measure(case: Case, take: Take) -> tuple[dict[str, float], np.ndarray]:
    """Errors by name, and each joint's rotation error in its parent's frame."""
    person = take.people[0]
    ours, truth = person.positions, case.joints[person.frames]
    seen, true_seen = take.camera.from_world(ours, person.frames), truth @ case.tripod.axes
    relative = [(values - values[:, :1])[:, LIMB_JOINTS] for values in (seen, true_seen)]
    errors = {
        "frames found, %": 100 * len(truth) / len(case.joints),
        "joint error, mm": metrics.errors(*relative).mean(),
        "tilt, degrees": np.degrees(angle_between(take.camera.rotations[0].T @ Y, case.tripod.axes.T @ Y)),
    }
    height, true_height = ours[:, 0, 1], truth[:, 0, 1]
    if case.kind in ("walk", "run"):
        # The ground covered, in steps of half a second, as a runner may come back to where they began.
        steps = (np.diff(values[:: RATE // 2, 0, ::2], axis=0) for values in (ours, truth))
        travel, true_travel = (np.linalg.norm(each, axis=1).sum() for each in steps)
        errors["travel, %"] = 100 * (travel / true_travel - 1)
    elif case.kind == "jump":
        errors["jump height, cm"] = 100 * (
            height.max() - np.median(height) - true_height.max() + np.median(true_height)
        )
    elif case.kind == "sit or squat":
        errors["squat depth, cm"] = 100 * (np.ptp(height) - np.ptp(true_height))
    elif case.kind in ("kick", "punch"):
        ends = ANKLES if case.kind == "kick" else WRISTS
        errors[f"peak speed of a {case.kind}, %"] = 100 * (
            speeds(ours[:, ends]).max() / speeds(truth[:, ends]).max() - 1
        )

    orientations = case.motion.orientations[person.frames].astype(float)
    share_forearm_twist(orientations)
    # Each world has its own heading, so the hips are compared through the camera.
    orientations = take.camera.rotations[0] @ case.tripod.axes.T @ orientations
    return errors, metrics.rotation_errors(person.rotations, local_rotations(orientations)).mean(0)


def report(results: list[tuple[dict[str, float], np.ndarray]]) -> None:
    print("| measure | mean size | each take |\n| --- | --- | --- |")
    for name in dict.fromkeys(name for errors, _ in results for name in errors):
        values = [errors[name] for errors, _ in results if name in errors]
        each = ", ".join(f"{value:+.1f}" for value in values) if len(values) < len(results) else ""
        print(f"| {name} | {np.abs(values).mean():.1f} | {each} |")
    turns = np.mean([turns for _, turns in results], axis=0)
    each = ", ".join(f"{name} {value:.1f}" for name, value in zip(JOINTS, turns, strict=True))
    print(f"| joint rotation, degrees | {turns.mean():.1f} | {each} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("motion", type=Path)
    parser.add_argument("--model", default=Settings.model)
    arguments = parser.parse_args()
    choices = {"model": arguments.model, "height": STATURE, "focal": FOCAL}
    report([measure(case, mocap_app.capture(case.video, **choices)) for case in cases(arguments.motion)])


if __name__ == "__main__":
    main()

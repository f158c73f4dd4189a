"""The mixture of motion that is trained on: captured, and synthetic where the corpus has too little."""

import numpy as np

from mocap_app.kinematics.rotations import about, unit
from mocap_app.train.data import exercise, postures, running, variations
from mocap_app.train.data.corpus import Corpus, Motion
from mocap_app.train.data.secondary_motion import smooth_noise

_SYNTHETIC = {
    running.run: 0.08,
    postures.floor_work: 0.11,
    postures.crawl: 0.01,
    postures.hang: 0.04,
    postures.flip: 0.015,
}
"""The share of windows that each makes."""
_ATHLETIC = 0.25
"""The share of captured windows that are drawn from fast motion, or motion that is not upright."""


def draw_motion(corpus: Corpus, rng: np.random.Generator, length: int) -> Motion:
    choice = int(np.searchsorted(np.cumsum([*_SYNTHETIC.values()]), rng.random()))
    if choice < len(_SYNTHETIC):
        motion = [*_SYNTHETIC][choice](rng, length)
        motion = motion.mirrored() if rng.random() < 0.5 else motion
    else:
        motion = _captured(corpus, rng, length)
    return variations.look_around(motion, rng) if rng.random() < 0.35 else motion


def _captured(corpus: Corpus, rng: np.random.Generator, length: int) -> Motion:
    if rng.random() < _ATHLETIC:
        return corpus.draw(rng, length, athletic=True)
    motion = corpus.draw(rng, length)
    if rng.random() < 0.6:
        motion = variations.straighten_knees(motion, rng)
    if rng.random() < 0.25 and exercise.is_standing(motion):
        return exercise.squat(motion, rng)
    if rng.random() < 0.4:
        return variations.shake(motion, rng)
    return _tumble(motion, rng) if rng.random() < 0.04 else motion


def _tumble(motion: Motion, rng: np.random.Generator) -> Motion:
    """The whole body tipped over, at any angle."""
    angles = rng.uniform(0.3, np.pi) + 0.4 * smooth_noise(rng, len(motion.centre), 1, 25)[:, 0]
    turns = about(unit(rng.normal(size=3) * [1, 0, 1]), angles).astype(np.float32)
    return Motion(turns[:, None] @ motion.orientations, motion.centre, 0 * motion.contacts)

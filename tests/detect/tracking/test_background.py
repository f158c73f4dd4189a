import cv2
import numpy as np
import pytest

from tests.detect.footage import HEIGHT, WIDTH, Puppet, film, stage, wall


def test_a_tripod_is_exactly_still_whatever_moves_before_it(watch, tmp_path):
    rng = np.random.default_rng(0)

    def picture(i):
        scene = wall().astype(np.float32)
        scene[:150, :220] = np.roll(scene[:150, :220], round(4 * np.sin(i)), axis=1)  # leaves in the wind
        scene[260:, 20 * i : 20 * i + 200] *= 0.7  # a shadow
        scene = scene * (1 - i / 80) + rng.normal(0, 5, scene.shape)
        return stage([Puppet(150 + 15 * i, tall=330, phase=i)], scene.clip(0, 255).astype(np.uint8))

    assert (watch(film(tmp_path / "clip.mp4", map(picture, range(20)))).background == np.eye(3)).all()


def test_a_shaky_pan_is_measured_without_drift_and_ends_still(watch, tmp_path):
    rng = np.random.default_rng(0)
    world = wall(width=2400, height=900)
    lens = np.array([[600, 0, WIDTH / 2], [0, 600, HEIGHT / 2], [0, 0, 1]])
    wide = np.array([[600, 0, 1200], [0, 600, 450], [0, 0, 1]])
    turns = np.linspace((0, -0.4, 0), (0, 0.4, 0), 40) + rng.normal(0, 0.004, (40, 3))
    views = [lens @ cv2.Rodrigues(turn)[0] @ np.linalg.inv(wide) for turn in [*turns, *[turns[-1]] * 14]]
    pictures = (
        stage([Puppet(320, phase=i)], cv2.warpPerspective(world, v, (WIDTH, HEIGHT))) for i, v in enumerate(views)
    )
    found = watch(film(tmp_path / "clip.mp4", pictures, fps=10))

    measured = np.linalg.inv(lens) @ np.linalg.multi_dot(found.background[::-1]) @ lens
    left, _, right = np.linalg.svd(measured)
    error = left @ right @ cv2.Rodrigues(turns[0])[0] @ cv2.Rodrigues(turns[-1])[0].T
    assert np.degrees(np.linalg.norm(cv2.Rodrigues(error)[0])) < 0.5
    assert not found.cuts
    assert (found.background[-2:] == np.eye(3)).all()


@pytest.mark.parametrize("speed", [0, 12])
def test_faint_grass_behind_a_sharp_caption_shows_a_pan_and_no_other(watch, tmp_path, speed):
    rng = np.random.default_rng(0)
    grass = cv2.GaussianBlur(rng.normal(0, 40, (HEIGHT, WIDTH + 400)), (0, 0), 5)[..., None] + (60, 120, 50)

    def picture(i):
        scene = (grass[:, speed * i : speed * i + WIDTH] + rng.normal(0, 1, (HEIGHT, WIDTH, 1))).astype(np.uint8)
        cv2.putText(scene, "LIVE 2:1", (10, 40), cv2.FONT_HERSHEY_SIMPLEX, 1.2, (255, 255, 255), 4)
        return stage([Puppet(320, phase=i)], scene)

    whole = np.linalg.multi_dot(watch(film(tmp_path / "clip.mp4", map(picture, range(25)))).background[::-1])
    middle = np.array([[[WIDTH / 2, HEIGHT / 2]]])
    assert (cv2.perspectiveTransform(middle, whole) - middle).ravel() == pytest.approx([-24 * speed, 0], abs=speed)

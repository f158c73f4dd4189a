"""A short rendered walk, written as Human3.6M and MPI-INF-3DHP are, from the layouts in docs/research.md."""

import json
import shutil

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from mocap_app.skeleton import JOINT
from mocap_app.train.data import bodies
from mocap_app.train.render.takes import Tripod, render_take
from mocap_app.video import Video

FRAMES = 20
H36M_JOINTS = {
    **{0: "hips", 1: "right_hip", 2: "right_knee", 3: "right_ankle", 6: "left_hip", 7: "left_knee", 8: "left_ankle"},
    **{12: "chest", 13: "upper_chest", 14: "neck", 15: "head", 17: "left_shoulder", 18: "left_elbow"},
    **{19: "left_wrist", 25: "right_shoulder", 26: "right_elbow", 27: "right_wrist"},
}
H36M_CAMERAS = ("54138969", "55011271", "58860488", "60457274")
MPI_JOINTS = (
    *("head", "upper_chest"),
    *(f"{side}_{part}" for side in ("right", "left") for part in ("shoulder", "elbow", "wrist")),
    *(f"{side}_{part}" for side in ("right", "left") for part in ("hip", "knee", "ankle")),
    *("hips", "chest", "neck"),
)
Z_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])


class Walk:
    """One small video stands for every camera's, as they all stand in one place."""

    def __init__(self, corpus, shapes, path):
        self.motion, self.video = corpus.play(np.arange(FRAMES) * 30 / 50, 0), path
        self.joints = bodies.place(self.motion, shapes.offsets[0])
        self.tripod = Tripod.framing(self.joints, 0.7, 1.6, 180, 160, 160)
        render_take(path, self.motion, shapes, 0, self.tripod, np.random.default_rng(0))

    def seen(self, names):
        return (self.joints[:, [JOINT[name] for name in names]] - self.tripod.viewpoint) @ self.tripod.axes

    def lens(self, side):
        return {"focal_length": [self.tripod.focal * side / 160] * 2, "center": [side / 2] * 2}

    def pixels(self, names, side):
        seen, lens = self.seen(names), self.lens(side)
        return seen[..., :2] / seen[..., 2:] * lens["focal_length"] + lens["center"]

    def copy_video(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(self.video, path)


def write_human36m(walk, folder):
    world = np.zeros((FRAMES, 32, 3), np.float32)
    world[:, list(H36M_JOINTS)] = walk.joints[:, [JOINT[name] for name in H36M_JOINTS.values()]] @ Z_UP.T
    pixels = walk.pixels(H36M_JOINTS.values(), 1000)
    pixels = np.r_[pixels, pixels[:2]].astype(np.float32)  # The videos run on after the 3D.
    takes = {"S1": ["Photo 1"], "S9": ["Walking 1"], "S11": ["Eating"]}
    sides = [[4, 5, 6, 11, 12, 13], [1, 2, 3, 14, 15, 16]]
    np.savez_compressed(folder / "data_3d_h36m.npz", positions_3d={s: dict.fromkeys(takes[s], world) for s in takes})
    np.savez_compressed(
        folder / "data_2d_h36m_gt.npz",
        positions_2d={subject: {take: [pixels] * 4 for take in takes[subject]} for subject in takes},
        metadata={"num_joints": 17, "keypoints_symmetry": sides},
    )
    camera = walk.lens(1000) | {
        "orientation": Rotation.from_matrix(Z_UP @ walk.tripod.axes).as_quat(scalar_first=True).tolist(),
        "translation": (1000 * Z_UP @ walk.tripod.viewpoint).tolist(),
    }
    (folder / "cameras.json").write_text(json.dumps({s: dict.fromkeys(H36M_CAMERAS, camera) for s in takes}))
    for subject, (take,) in takes.items():
        for number in H36M_CAMERAS:
            walk.copy_video(folder / subject / "Videos" / f"{take.replace('Photo', 'TakingPhoto')}.{number}.mp4")


def write_mpi_inf_3dhp(walk, folder):
    view = {"data_2d": walk.pixels(MPI_JOINTS, 2048), "data_3d": 1000 * walk.seen(MPI_JOINTS)}
    np.savez_compressed(
        folder / "data_train_3dhp.npz", data={"S1 Seq1": [{"0": view}, 50], "S2 Seq1": [{"4": view}, 25]}
    )
    valid = (np.arange(FRAMES) > 4).astype(float)
    np.savez_compressed(folder / "data_test_3dhp.npz", data={name: view | {"valid": valid} for name in ("TS1", "TS2")})
    walk.copy_video(folder / "S1/Seq1/imageSequence/video_0.avi")
    walk.copy_video(folder / "S2/Seq1/imageSequence/video_4.avi")
    for name in ("TS1", "TS2"):
        (images := folder / name / "imageSequence").mkdir(parents=True)
        with Video(walk.video) as video:
            for frame in video.frames():
                Image.fromarray(frame.rgb()).save(images / f"img_{frame.index + 1:06}.jpg")

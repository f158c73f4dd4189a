"""Tells which data set a file is of, and reads its standard splits."""

from dataclasses import dataclass
from pathlib import Path

from mocap_app.errors import MocapError
from mocap_app.train.datasets import archive, human36m, mpi_inf_3dhp
from mocap_app.train.datasets.calibration import Calibration
from mocap_app.train.datasets.recording import Split


@dataclass(frozen=True)
class Files:
    joints: Path
    keypoints: Path | None = None
    cameras: Path | None = None

    def training(self) -> Split:
        if self._is_human36m():
            return human36m.read(self.joints, self.keypoints, self._calibration(), human36m.TRAINING)
        return mpi_inf_3dhp.read_training(self.joints, self._calibration())

    def test(self) -> Split:
        if self._is_human36m():
            return human36m.read(self.joints, self.keypoints, self._calibration(), human36m.TEST)
        return mpi_inf_3dhp.read_test(self.joints, self._calibration())

    def held_out(self) -> Path:
        """The file with the test split that goes with this one's training split."""
        return self.joints if self._is_human36m() else self.joints.with_name(mpi_inf_3dhp.TEST_FILE)

    def _calibration(self) -> Calibration | None:
        return Calibration(self.cameras) if self.cameras else None

    def _is_human36m(self) -> bool:
        keys = archive.keys(self.joints)
        if human36m.KEY in keys:
            return True
        if mpi_inf_3dhp.KEY not in keys:
            raise MocapError(
                f"{self.joints}: has neither Human3.6M's key {human36m.KEY} nor MPI-INF-3DHP's {mpi_inf_3dhp.KEY}, "
                f"only {', '.join(keys) or 'none'}"
            )
        if self.keypoints:
            raise MocapError(f"{self.joints}: MPI-INF-3DHP holds its own 2D points, so --keypoints is not for it")
        return False

"""Joint angles as CSV, in degrees."""

from pathlib import Path

from mocap_app.formats.common.motion import shown_people
from mocap_app.formats.common.table import write_table
from mocap_app.formats.options import ExportOptions
from mocap_app.kinematics.angles import joint_angles
from mocap_app.progress import Progress
from mocap_app.take import Take


def write(take: Take, path: Path, options: ExportOptions, progress: Progress) -> None:
    angles = {person: joint_angles(person.rotations, person.positions) for person in shown_people(take, path)}
    columns = dict.fromkeys(next(iter(angles.values())), "%.2f") | {"filled": "%d"}
    write_table(take, path, columns, lambda person: [*angles[person].values(), person.filled], progress)

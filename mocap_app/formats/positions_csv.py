"""Joint positions as CSV, in metres."""

from pathlib import Path

import numpy as np

from mocap_app.formats.options import ExportOptions
from mocap_app.formats.table import write_table
from mocap_app.progress import Progress
from mocap_app.skeleton import CONTACTS, JOINTS
from mocap_app.solve.shown_floor import on_shown_floor
from mocap_app.take import Person, Take

COLUMNS = (
    {f"{joint}_{axis}": "%.5f" for joint in JOINTS for axis in "xyz"}
    | {f"{joint}_confidence": "%.3f" for joint in JOINTS}
    | {f"{joint}_contact": "%d" for joint in CONTACTS}
    | {"filled": "%d"}
)


def write(take: Take, path: Path, options: ExportOptions, progress: Progress) -> None:
    take = on_shown_floor(take)

    def values(person: Person) -> list[np.ndarray]:
        positions = person.positions
        if options.space == "camera":
            positions = take.camera.from_world(positions, person.frames)
        return [positions.reshape(len(positions), -1), person.confidence, person.contacts, person.filled]

    write_table(take, path, COLUMNS, values, progress)

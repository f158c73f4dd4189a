"""Joint positions as CSV, in metres."""

from pathlib import Path

import numpy as np

from mocap_app.formats.common.motion import shown_people
from mocap_app.formats.common.table import write_table
from mocap_app.formats.options import ExportOptions
from mocap_app.progress import Progress
from mocap_app.skeleton import CONTACTS
from mocap_app.solve.shown_floor import on_shown_floor
from mocap_app.take import Person, Take


def write(take: Take, path: Path, options: ExportOptions, progress: Progress) -> None:
    take = on_shown_floor(take)
    joints = shown_people(take, path)[0].skeleton.names
    columns = {f"{joint}_{axis}": "%.5f" for joint in joints for axis in "xyz"}
    columns |= {f"{joint}_confidence": "%.3f" for joint in joints} | {f"{joint}_contact": "%d" for joint in CONTACTS}

    def values(person: Person) -> list[np.ndarray]:
        positions = person.positions
        if options.space == "camera":
            positions = take.camera.from_world(positions, person.frames)
        return [positions.reshape(len(positions), -1), person.confidence, person.contacts, person.filled, person.doubt]

    write_table(take, path, columns | {"filled": "%d", "doubt": "%.3f"}, values, progress, name_after="filled")

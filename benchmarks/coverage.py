"""How many frames of each real clip give each person a pose.

python -m benchmarks.coverage
"""

import mocap_app
from benchmarks.peer import SHARED
from benchmarks.tables import heading, row

if __name__ == "__main__":
    heading("Coverage", "clip", "frames", "with a pose, by person", "cuts", "the camera moved")
    for clip in sorted((SHARED / "data" / "real").glob("*/*.mp4")):
        take = mocap_app.capture(clip)
        posed = ", ".join(str(len(person.frames)) for person in take.people)
        row(clip.stem, str(len(take.times)), posed, str(len(take.observations.cuts)), str(take.camera.moved))

"""The one place that chooses the `PersonFinder`."""

from mocap_app.detect.blazepose import FaceFinder
from mocap_app.detect.protocol import PersonFinder
from mocap_app.progress import Progress


def load_finder(device: str, progress: Progress) -> PersonFinder:
    return FaceFinder(device, progress)

"""Which networks there are to inspect in a take."""

from dataclasses import dataclass

from mocap_app import registry
from mocap_app.formats.keypoint_files import is_keypoint_file
from mocap_app.lift import weights
from mocap_app.lift.lifter import NetworkLifter
from mocap_app.refine.protocol import Refiner
from mocap_app.take import Take

_NAMES = {"mott": "MOTT", "mixste": "MixSTE"}


@dataclass(frozen=True)
class Models:
    host: NetworkLifter | None
    """None for a plugin's lifter that is no weights file."""
    host_name: str
    app: Refiner | None
    """None if APP cannot run on this take."""
    own_app: bool
    """False if the take was made without APP."""
    notes: tuple[str, ...]


def models_of(take: Take) -> Models:
    settings, clip = take.settings, take.clip
    host, own = registry.model(settings.model, settings.device)
    if not isinstance(host, NetworkLifter):
        note = f"The model {settings.model} has no APP, and is not a weights file, so it cannot be inspected."
        return Models(None, settings.model, None, False, (note,))
    architecture = weights.describe(host.path)["architecture"]
    name = _NAMES.get(architecture, architecture.capitalize())
    shipped = host.path == registry.SHIPPED["mott"].resolve()
    app = own or (registry.model("app", settings.device).refiner if shipped else None)
    if not app:
        reason = f"This take was made by {name} alone, and no APP comes with those weights. Choose a model with APP."
    elif is_keypoint_file(clip.path):
        reason = "APP reads the picture, and this take was made from keypoints without their video."
    elif not clip.path.exists():
        reason = "APP reads the picture, and this take's video is missing."
    elif app.detector != settings.detector:
        reason = f"APP reads {app.detector}'s feature maps, and this take was detected by {settings.detector}."
    else:
        note = f"This take was made by {name} alone. The bundled APP is run on it here, and changes nothing in it."
        return Models(host, name, app, bool(own), () if own else (note,))
    return Models(host, name, None, bool(own), (reason,))

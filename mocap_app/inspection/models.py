"""Which networks there are to inspect in a take."""

from dataclasses import dataclass
from pathlib import Path

from mocap_app import registry
from mocap_app.formats.keypoint_files import is_keypoint_file
from mocap_app.lift import lifter, weights
from mocap_app.lift.lifter import NetworkLifter, WithApp
from mocap_app.take import Take

_NAMES = {"mott": "MOTT", "mixste": "MixSTE"}


@dataclass(frozen=True)
class Models:
    host: Path | None
    """The lifter's weights. None for a plugin's lifter that is no weights file."""
    host_name: str
    app: WithApp | None
    """None if APP cannot run on this take."""
    own_app: bool
    """False if the take was made without APP."""
    notes: tuple[str, ...]


def models_of(take: Take) -> Models:
    settings, clip = take.settings, take.clip
    model = registry.lifter(settings.model, settings.device)
    own = isinstance(model, WithApp)
    host = model.host if own else model
    if not isinstance(host, NetworkLifter):
        note = f"The model {settings.model} has no APP, and is not a weights file, so it cannot be looked into."
        return Models(None, settings.model, None, False, (note,))
    architecture = weights.describe(host.path)["architecture"]
    name = _NAMES.get(architecture, architecture.capitalize())
    app = model if own else _bundled_app(host, settings.device)
    if not app:
        lack = f"This take was made by {name} alone, and no APP comes with those weights. Choose a model with APP."
    elif is_keypoint_file(clip.path):
        lack = "APP reads the picture, and this take was made from keypoints without their video."
    elif not clip.path.exists():
        lack = "APP reads the picture, and this take's video is missing."
    elif app.detector != settings.detector:
        lack = f"APP reads {app.detector}'s feature maps, and this take was detected by {settings.detector}."
    else:
        borrowed = f"This take was made by {name} alone. The bundled APP is run on it here, and changes nothing in it."
        return Models(host.path, name, app, own, () if own else (borrowed,))
    return Models(host.path, name, None, own, (lack,))


def _bundled_app(host: NetworkLifter, device: str) -> WithApp | None:
    app = lifter.app(device) if host.path == lifter.MOTT.resolve() and lifter.APP.exists() else None
    return app if isinstance(app, WithApp) else None

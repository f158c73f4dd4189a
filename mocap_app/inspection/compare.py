"""The same take with and without APP."""

from dataclasses import replace

from mocap_app.inspection.models import models_of
from mocap_app.inspection.values import Comparison
from mocap_app.pipeline.stages import reconstruct
from mocap_app.progress import Progress, silent
from mocap_app.take import Person, Refinement, Take


class Comparator:
    """Keeps the corrections of an APP that is not the take's own, so that after an edit it refines only the change."""

    def __init__(self) -> None:
        self._stored: Refinement | None = None

    def compare(self, take: Take, progress: Progress = silent) -> tuple[dict[int, Comparison], tuple[str, ...]]:
        """A comparison for each person's number, and notes that say why if there are none."""
        models = models_of(take)
        # A project keeps APP's corrections, so they can be compared without the video.
        if models.host and models.own_app and (models.app or (take.refinement and len(take.refinement.frames))):
            model, notes = models.host.path, tuple[str, ...]()
        elif models.app:
            model, notes = models.app.path, models.notes
        else:
            return {}, models.notes
        settings = replace(take.settings, model=str(model))
        other = reconstruct(take.observations, settings, take.edits, progress, self._stored or take.refinement)
        self._stored = other.refinement
        comparisons = {}
        for own, theirs in zip(take.people, other.people, strict=True):
            pair = own, _aligned(theirs, other, own, take)
            with_app, alone = pair if models.own_app else pair[::-1]
            times, camera = take.times[own.frames], take.camera.rotations[own.frames]
            comparisons[own.number] = Comparison(models.host_name, alone, with_app, models.own_app, times, camera)
        return comparisons, notes


def _aligned(person: Person, source: Take, reference: Person, take: Take) -> Person:
    """The person moved to the reference's hips, facing the take's camera as they faced their own.

    Each solution has a floor and a path of its own, and those would hide the difference between the poses.
    """
    rotations = person.rotations.copy()
    turn = take.camera.rotations[reference.frames] @ source.camera.rotations[person.frames].mT
    rotations[:, 0] = turn @ rotations[:, 0]
    return replace(person, root=reference.root, rotations=rotations)

"""The terminal during a long run."""

import sys

from mocap_app.system.terminal import ProgressBar, say


class TrainingBar(ProgressBar):
    """What follows a colon in a stage is a status, which changes while the bar goes on."""

    def __call__(self, stage: str, done: int, total: int) -> None:
        super().__call__(stage.partition(": ")[0], done, total)
        self._bar.set_description_str(stage, refresh=False)


def say_above_bar(message: str) -> None:
    from tqdm import tqdm

    with tqdm.external_write_mode(file=sys.stderr):
        say(message)

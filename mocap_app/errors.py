"""The ways in which a job ends early without being a bug."""


class MocapError(Exception):
    """Something the user can put right. The message is one line that names the file and the cause."""


class NobodyFound(MocapError):
    """The footage is sound, but the person who was wanted is not to be seen in it."""


class Cancelled(Exception):
    """The user stopped the job."""

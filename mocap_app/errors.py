"""The two ways in which a job ends early without being a bug."""


class MocapError(Exception):
    """Something the user can put right. The message is one line that names the file and the cause."""


class Cancelled(Exception):
    """The user stopped the job."""

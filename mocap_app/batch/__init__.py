"""Many clips in one go. A bad one does not stop the rest, and a finished one is not done again."""

from mocap_app.batch.jobs import Job, Result, plan, plan_one
from mocap_app.batch.running import run, run_all

__all__ = ["Job", "Result", "plan", "plan_one", "run", "run_all"]

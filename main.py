"""Opens the window, as `mocap` does."""

import sys

from mocap_app.cli import command

if __name__ == "__main__":
    sys.exit(command())

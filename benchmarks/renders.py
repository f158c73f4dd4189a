"""The networks alone on held-out renders: the shipped ones, then the ablations, which take half an hour to train.

python -m benchmarks.renders MOTION OUT [WEIGHTS ...]

MOTION holds the folders `train` and `test`. Further weights, such as APP's control, join the shipped ones.
"""

import sys

from mocap_app import cli


def main(motion: str, out: str, *others: str) -> int:
    models = [f"--model={model}" for model in ("mott", "app", *others)]
    data = [f"{motion}/train", f"--validation={motion}/test", "--renders=1600", "--validation-renders=200"]
    return cli.main(["evaluate", f"{motion}/test", "--renders=200", *models]) or cli.main(
        ["ablate", *data, "-o", out, "--steps=500", "--app-steps=800", "--batch=16"]
    )


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

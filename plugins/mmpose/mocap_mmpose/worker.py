"""The child process, in mmpose's environment: `worker.py CONFIG CHECKPOINT DEVICE`. It ends when its input does."""

import os
import sys
import traceback

from messages import receive, send


def main() -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    # mmengine logs to standard output, which would garble the answers.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    try:
        from model import Model

        model = Model(*sys.argv[1:])
        send(answers, names=model.names, width=model.width, height=model.height)
        while request := receive(sys.stdin.buffer):
            if "features" in request:
                send(answers, **{str(level): maps for level, maps in enumerate(model.features(request["features"]))})
            else:
                keypoints, scores = model.detect(request["detect"])
                send(answers, keypoints=keypoints, scores=scores)
    except Exception as error:
        traceback.print_exc()
        send(answers, error=str(error).strip().partition("\n")[0] or type(error).__name__)


if __name__ == "__main__":
    main()

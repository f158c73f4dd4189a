"""A picture of a run's log."""

from pathlib import Path

from matplotlib.figure import Figure


def draw_curves(log: list[dict[str, float]], path: Path) -> None:
    names = [name for name in log[0] if name != "step"]
    figure = Figure(figsize=(3 * len(names), 2.8), layout="constrained")
    for name, plot in zip(names, figure.subplots(1, len(names), squeeze=False)[0], strict=True):
        plot.plot([row["step"] for row in log], [row[name] for row in log], marker=".")
        plot.set(title=name, xlabel="step")
        plot.grid(alpha=0.3)
    figure.savefig(path)

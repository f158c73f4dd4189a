"""Writes the .h5 files beside it as DeepLabCut does. It needs pandas and PyTables, which the tests do not."""

from pathlib import Path

import numpy as np

PARTS = ["left_shoulder", "right_shoulder", "tail", "left_hip", "right_hip"]


def pixels(people):
    """(frames, people, parts, 2). The first person is the largest."""
    frame, person, part = np.mgrid[:4, :people, : len(PARTS)]
    return np.stack([100 + frame + 200 * person + 7.25 * part, 50 + part**2 * (9 - person)], -1)


if __name__ == "__main__":
    import pandas as pd

    for form in ("table", "fixed"):
        for kind, people in (("single", []), ("multi", ["Zoë", "Al"]), ("pictures", [])):
            levels = {"scorer": ["DLC"], "individuals": people, "bodyparts": PARTS, "coords": ["x", "y", "likelihood"]}
            levels = {name: level for name, level in levels.items() if level}
            values = np.insert(pixels(len(people) or 1), 2, 0.5, axis=-1).reshape(4, -1)
            table = pd.DataFrame(values, columns=pd.MultiIndex.from_product(levels.values(), names=list(levels)))
            if people:
                table = table.astype({table.columns[1]: "float32"})  # Which pandas keeps apart from the others.
                table.iloc[2, 15:] = np.nan
            if kind == "pictures":
                table.index = [f"frames/img{number}.png" for number in (8, 9, 10, 11)]
            path = Path(__file__).with_name(f"{kind}_{form}.h5")
            table.to_hdf(path, key="tracks" if people else "df_with_missing", format=form, mode="w", complevel=9)

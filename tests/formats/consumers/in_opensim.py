"""python in_opensim.py FILE.trc: writes the markers that OpenSim reads to `found.json`."""

import json
import sys
from pathlib import Path

import opensim

table = opensim.TimeSeriesTableVec3(sys.argv[1])
flat = table.flatten()  # Its matrix is only a view, so it has to outlive that.
found = {
    "names": list(table.getColumnLabels()),
    "times": list(table.getIndependentColumn()),
    "units": table.getTableMetaDataAsString("Units"),
    "points": flat.getMatrix().to_numpy().tolist(),
}
Path("found.json").write_text(json.dumps(found))

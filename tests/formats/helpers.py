"""Exports in one call, and small readers that share no code with the writers."""

import csv
import json
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from mocap_app.formats import EXPORTERS, format_of
from mocap_app.formats.export import export
from mocap_app.formats.options import ExportOptions
from mocap_app.formats.presets import PRESETS
from mocap_app.skeleton import JOINTS

CONSUMERS = Path(__file__).parent / "consumers"


def write(take, *paths, **options):
    return export(take, {path: EXPORTERS[format_of(path)] for path in paths}, ExportOptions(**options))


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def csv_positions(path):
    return np.array([[[float(row[f"{j}_{axis}"]) for axis in "xyz"] for j in JOINTS] for row in read_rows(path)])


def in_joint_order(positions, preset="default"):
    """(F, J, 3) from positions by bone name."""
    return np.stack([positions[PRESETS[preset].names[joint]] for joint in JOINTS], 1)


def read_bvh(path):
    """Positions (F, 3) by bone name, the channels' values (F, C), and the frame time."""
    hierarchy, motion = path.read_text().split("MOTION\n")
    count, step, *lines = motion.splitlines()
    table = np.array([line.split() for line in lines], float)
    assert count == f"Frames: {len(table)}"
    columns, positions = iter(table.T), {}
    stack = [(np.zeros((len(table), 3)), Rotation.identity(len(table)))]
    for word, *rest in map(str.split, hierarchy.splitlines()):
        if word in ("ROOT", "JOINT", "End"):
            (name,) = rest
        elif word == "OFFSET":
            place, turn = stack[-1]
            stack.append((place + turn.apply(np.array(rest, float)), turn))
        elif word == "CHANNELS":
            place, turn = stack.pop()
            values = np.column_stack([next(columns) for _ in rest[1:]])
            positions[name] = place + turn.apply(values[:, :3]) if rest[0] == "6" else place
            order = "".join(channel[0] for channel in rest[-3:])
            stack.append((positions[name], turn * Rotation.from_euler(order, values[:, -3:], degrees=True)))
        elif word == "}":
            stack.pop()
    return positions, table, float(step.removeprefix("Frame Time:"))


def read_glb(path):
    """Positions (F, 3) by node name, and the document."""
    data = path.read_bytes()
    size = int.from_bytes(data[12:16], "little")
    document, buffer = json.loads(data[20 : 20 + size]), data[28 + size :]
    (animation,) = document["animations"]
    nodes = [dict(node) for node in document["nodes"]]
    for channel in animation["channels"]:
        accessor = document["accessors"][animation["samplers"][channel["sampler"]]["output"]]
        view, count = document["bufferViews"][accessor["bufferView"]], accessor["count"]
        values = np.frombuffer(buffer, "<f4", view["byteLength"] // 4, view["byteOffset"]).reshape(count, -1)
        nodes[channel["target"]["node"]][channel["target"]["path"]] = values.astype(float)

    positions, waiting = {}, [(index, np.eye(4)) for index in document["scenes"][0]["nodes"]]
    while waiting:
        index, parent = waiting.pop()
        node = nodes[index]
        local = np.tile(np.reshape(node.get("matrix", np.eye(4)), (4, 4)).T.astype(float), (count, 1, 1))
        if "matrix" not in node:
            local[:, :3, :3] = Rotation.from_quat(node.get("rotation", [0, 0, 0, 1])).as_matrix() * node.get("scale", 1)
            local[:, :3, 3] = node.get("translation", 0)
        positions[node["name"]] = (parent @ local)[:, :3, 3]
        waiting += [(child, parent @ local) for child in node.get("children", [])]
    return positions, document

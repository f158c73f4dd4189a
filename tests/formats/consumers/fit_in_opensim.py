"""python fit_in_opensim.py FILE.trc...: runs each file's Scale and Inverse Kinematics setups, and writes `found.json`.

Without `Rajagopal2016.osim` in the folder, it builds a stand-in with that model's bodies, dimensions, ranges and
markers. The stand-in has no muscles or kneecaps, and its hinges are square to the bones.
"""

import json
import math
import sys
from pathlib import Path

import opensim

MODEL = "Rajagopal2016.osim"
X, Y, Z = (1, 0, 0), (0, 1, 0), (0, 0, 1)
# body: (parent, the joint's place in it, {coordinate: (axis, least, most)}), for the right side.
TRUNK = {
    "pelvis": (
        "ground",
        (0, 0, 0),
        {"pelvis_tilt": (Z, -90, 90), "pelvis_list": (X, -90, 90), "pelvis_rotation": (Y, -90, 90)},
    ),
    "torso": (
        "pelvis",
        (-0.1007, 0.0815, 0),
        {"lumbar_extension": (Z, -90, 90), "lumbar_bending": (X, -90, 90), "lumbar_rotation": (Y, -90, 90)},
    ),
}
TRAVEL = {"pelvis_tx": (X, -5, 5), "pelvis_ty": (Y, -1, 2), "pelvis_tz": (Z, -3, 3)}
SIDE = {
    "femur": (
        "pelvis",
        (-0.0563, -0.0785, 0.0773),
        {"hip_flexion": (Z, -30, 120), "hip_adduction": (X, -50, 30), "hip_rotation": (Y, -40, 40)},
    ),
    "tibia": ("femur", (0, -0.4044, -0.0013), {"knee_angle": ((0, 0, -1), 0, 120)}),
    "talus": ("tibia", (-0.01, -0.4, 0), {"ankle_angle": (Z, -40, 30)}),
    "calcn": ("talus", (-0.0488, -0.042, 0.0079), {}),
    "toes": ("calcn", (0.1788, -0.002, 0.0011), {}),
    "humerus": (
        "torso",
        (0.0032, 0.3715, 0.17),
        {"arm_flex": (Z, -90, 90), "arm_add": (X, -120, 90), "arm_rot": (Y, -90, 90)},
    ),
    "ulna": ("humerus", (0.0131, -0.2863, -0.0096), {"elbow_flex": (Z, 0, 150)}),
    "radius": ("ulna", (-0.0067, -0.013, 0.0261), {"pro_sup": (Y, 0, 90)}),
    "hand": ("radius", (-0.0088, -0.2358, 0.0136), {}),
}
MARKERS = {
    "pelvis": {"ASI": (0.0095, 0.0181, 0.1285), "PSI": (-0.155, 0.035, 0.045)},
    "torso": {"ACR": (-0.003, 0.425, 0.13)},
    "femur": {"HJC": (0, 0, 0), "LFC": (0, -0.404, 0.05), "MFC": (0, -0.404, -0.05), "TH1": (0.018, -0.15, 0.064)},
    "tibia": {"KJC": (0.0017, -0.0024, -0.0085), "LMAL": (-0.005, -0.3888, 0.053), "MMAL": (0.006, -0.3888, -0.038)},
    "talus": {"AJC": (0, 0, 0)},
    "calcn": {"CAL": (-0.025, 0.02, -0.005), "TOE": (0.205, 0.0297, -0.03), "MT5": (0.145, 0.0249, 0.059)},
    "humerus": {"SJC": (0, 0, 0), "LEL": (0.015, -0.28, 0.04), "MEL": (0.0022, -0.286, -0.046)},
    "ulna": {"EJC": (0, 0, 0)},
    "radius": {"FAradius": (0.0005, -0.225, 0.05), "FAulna": (-0.022, -0.225, -0.022)},
}
MIDLINE = {"C7": (-0.085, 0.435, 0.0017), "CLAV": (0.04, 0.38, 0.017)}


def add_body(model, bodies, name, parent, place, turns):
    bodies[name] = opensim.Body(name, 1, opensim.Vec3(0), opensim.Inertia(1))
    model.addBody(bodies[name])
    none = opensim.Vec3(0)
    frames = bodies[parent], opensim.Vec3(*place), none, bodies[name], none, none
    ranges = {key: (axis, math.radians(least), math.radians(most)) for key, (axis, least, most) in turns.items()}
    ranges |= TRAVEL if parent == "ground" else {}
    transform = opensim.SpatialTransform()
    for index, (key, (axis, _, _)) in enumerate(ranges.items()):
        # A hinge takes the slot of its own axis, as the three must differ.
        slot = transform.updTransformAxis(index if len(ranges) > 1 else [*map(abs, axis)].index(1))
        slot.append_coordinates(key)
        slot.setAxis(opensim.Vec3(*axis))
        slot.set_function(opensim.LinearFunction(1, 0))
    joint = opensim.CustomJoint(f"to_{name}", *frames, transform) if turns else opensim.WeldJoint(f"to_{name}", *frames)
    model.addJoint(joint)
    model.finalizeFromProperties()
    for key, (_, least, most) in ranges.items():
        coordinate = opensim.Coordinate.safeDownCast(joint.updComponent(key))
        coordinate.setRangeMin(least)
        coordinate.setRangeMax(most)
        coordinate.set_clamped(True)


def build():
    model = opensim.Model()
    bodies = {"ground": model.getGround()}
    for name, joint in TRUNK.items():
        add_body(model, bodies, name, *joint)
    for side, sign in (("r", 1), ("l", -1)):
        sided = {name: name for name in TRUNK} | {name: f"{name}_{side}" for name in SIDE}
        for name, (parent, (x, y, z), turns) in SIDE.items():
            turns = {f"{key}_{side}": ((sign * a, sign * b, c), *span) for key, ((a, b, c), *span) in turns.items()}
            add_body(model, bodies, sided[name], sided[parent], (x, y, sign * z), turns)
        for body, places in MARKERS.items():
            for name, (x, y, z) in places.items():
                model.addMarker(opensim.Marker(side.upper() + name, bodies[sided[body]], opensim.Vec3(x, y, sign * z)))
    for name, place in MIDLINE.items():
        model.addMarker(opensim.Marker(name, bodies["torso"], opensim.Vec3(*place)))
    model.finalizeConnections()
    model.printToXML(MODEL)


def columns(path):
    table = opensim.TimeSeriesTable(path)
    found = {name: table.getDependentColumn(name).to_numpy().tolist() for name in table.getColumnLabels()}
    return found | {"time": list(table.getIndependentColumn())}


def fit(trc):
    assert opensim.ScaleTool(f"{trc}.scale.xml").run()
    tool = opensim.InverseKinematicsTool(f"{trc}.ik.xml")
    assert tool.run()
    model = opensim.Model(f"{trc}.scaled.osim")
    state = model.initSystem()
    rest = {marker.getName(): marker.getLocationInGround(state).to_numpy().tolist() for marker in model.getMarkerSet()}
    return columns(f"{trc}.ik.mot") | columns(f"{tool.getName()}_ik_marker_errors.sto") | {"rest": rest}


if not Path(MODEL).exists():
    build()
Path("found.json").write_text(json.dumps({trc: fit(trc) for trc in sys.argv[1:]}))

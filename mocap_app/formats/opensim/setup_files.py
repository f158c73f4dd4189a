"""The setup files with which OpenSim's Scale and Inverse Kinematics tools fit the Rajagopal model to a TRC file.

They and the tools' results are named by adding to the TRC file's whole name, so no other export can share a name.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from mocap_app.formats.opensim.rajagopal import MODEL_FILE


def write_scale(trc: Path, factors: Mapping[str, np.ndarray]) -> None:
    """`factors` are along OpenSim's axes. The bones' lengths are known, so no standing trial is needed."""
    # A mass of -1 leaves the model's own.
    tool = _filled(Element("ScaleTool", name="scaled"), mass=-1)
    _filled(SubElement(tool, "GenericModelMaker"), model_file=MODEL_FILE)
    scaler = _filled(
        SubElement(tool, "ModelScaler"),
        apply="true",
        scaling_order="manualScale",
        preserve_mass_distribution="true",
        output_model_file=_scaled_model(trc),
    )
    scales = SubElement(SubElement(scaler, "ScaleSet"), "objects")
    for body, factor in factors.items():
        _filled(SubElement(scales, "Scale"), scales=_numbers(factor), segment=body, apply="true")
    _write(tool, trc.with_name(f"{trc.name}.scale.xml"))


def write_inverse_kinematics(trc: Path, markers: Iterable[str], times: np.ndarray) -> None:
    tool = _filled(
        # The report of marker errors is named after the tool, and gets no suffix if that name has a dot.
        Element("InverseKinematicsTool", name=trc.name.replace(".", "_")),
        model_file=_scaled_model(trc),
        marker_file=trc.name,
        time_range=_numbers(times[[0, -1]]),
        output_motion_file=f"{trc.name}.ik.mot",
    )
    tasks = SubElement(SubElement(tool, "IKTaskSet"), "objects")
    for name in markers:
        _filled(SubElement(tasks, "IKMarkerTask", name=name), apply="true", weight=1)
    _write(tool, trc.with_name(f"{trc.name}.ik.xml"))


def _scaled_model(trc: Path) -> str:
    return f"{trc.name}.scaled.osim"


def _numbers(values: np.ndarray) -> str:
    return " ".join(f"{value:.6f}" for value in values)


def _filled(element: Element, **properties: object) -> Element:
    for name, value in properties.items():
        SubElement(element, name).text = str(value)
    return element


def _write(tool: Element, path: Path) -> None:
    document = Element("OpenSimDocument", Version="40000")
    document.append(tool)
    ElementTree.indent(document)
    ElementTree.ElementTree(document).write(path, "UTF-8", xml_declaration=True)

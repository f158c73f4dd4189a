from dataclasses import replace

import pytest

from mocap_app import pipeline
from mocap_app.inspection.inspector import Inspector
from tests.inspection.models import make_app


@pytest.fixture(scope="package")
def app_file(tmp_path_factory):
    return make_app(tmp_path_factory.mktemp("weights"))


@pytest.fixture(scope="package")
def take(short_take, app_file):
    return pipeline.revise(short_take, replace(short_take.settings, model=str(app_file), stride=3), ())


@pytest.fixture(scope="package")
def inspect():
    with Inspector() as inspector:
        yield inspector.inspect

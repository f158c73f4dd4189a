"""Says what pyproject.toml cannot: the packages are found, and resources/ becomes one more of them."""

from setuptools import find_packages, setup

setup(
    packages=[*find_packages(include=["mocap_app*"]), "mocap_app.resources"],
    package_dir={"mocap_app.resources": "resources"},
    package_data={"mocap_app.resources": ["*.*", "style/*"]},
    include_package_data=False,
)

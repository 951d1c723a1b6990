"""An ament_python package that also installs with pip where there is no ROS."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

NAME = "eea_perception"
NODES = ("stereo_subscriber", "modeler", "motion_inference", "pipeline", "player", "moveit_bridge")
ROOT = Path(__file__).resolve().parent
MANIFEST = ElementTree.parse(ROOT / "package.xml")


def requirements(name: str) -> list[str]:
    return [line for line in (ROOT / name).read_text().splitlines() if not line.startswith("#")]


def shared(folder: str) -> tuple[str, list[str]]:
    files = sorted(path.name for path in (ROOT / folder).iterdir() if path.is_file())
    return f"share/{NAME}/{folder}", [f"{folder}/{name}" for name in files]


setup(
    name=NAME,
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    maintainer=MANIFEST.findtext("maintainer"),
    license=MANIFEST.findtext("license"),
    python_requires=">=3.10",
    packages=find_packages(include=[f"{NAME}*"]),
    include_package_data=True,
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        *map(shared, ("launch", "config", "rviz")),
    ],
    install_requires=[*requirements("requirements.txt"), "opencv-python-headless>=4.5.4"],
    extras_require={
        "dask": ["dask[distributed]"],
        "test": requirements("requirements-test.txt"),
    },
    entry_points={
        "console_scripts": [
            f"eea = {NAME}.cli.main:main",
            *(f"{node} = {NAME}.ros.executables:{node}" for node in NODES),
        ]
    },
)

"""The pip build: CMake generates the ROS interfaces against the ROS wheels, and they are copied into the package."""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

PACKAGE = "vision_memory_ros"
SOURCE = Path(__file__).resolve().parent


class BuildInterfaces(build_ext):
    def run(self) -> None:
        prefix = Path(find_spec("ament_package").origin).parents[4]
        target = (SOURCE if self.inplace else Path(self.build_lib)) / PACKAGE
        with tempfile.TemporaryDirectory() as scratch:
            build, install = Path(scratch, "build"), Path(scratch, "install")
            defines = {"ROS_WHEELS": prefix, "Python3_EXECUTABLE": sys.executable, "CMAKE_INSTALL_PREFIX": install}
            options = [f"-D{name}={value}" for name, value in defines.items()]
            subprocess.run(["cmake", "-S", SOURCE, "-B", build, "-G", "Ninja", "-Wno-dev", *options], check=True)
            jobs = str(os.cpu_count() or 1)
            subprocess.run(["cmake", "--build", build, "--target", "install/strip", "--parallel", jobs], check=True)
            for generated in ("msg", "srv"):
                shutil.rmtree(target / generated, ignore_errors=True)
                unwanted = shutil.ignore_patterns("*.c", "__pycache__")
                shutil.copytree(install / "lib" / PACKAGE / generated, target / generated, ignore=unwanted)
            for library in install.rglob("*.so"):
                shutil.copy(library, target)


# The extension has no sources; it makes setuptools run build_ext, and tag the wheel for this platform.
setup(
    ext_modules=[Extension(f"{PACKAGE}.interfaces", [])],
    cmdclass={"build_ext": BuildInterfaces},
)

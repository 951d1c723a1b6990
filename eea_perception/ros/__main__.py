"""`python -m eea_perception.ros NODE` starts a node where there is no `ros2 run`."""

import sys

from . import executables

if len(sys.argv) < 2 or sys.argv[1] not in executables.__all__:
    sys.exit(f"Usage: python -m eea_perception.ros {'|'.join(executables.__all__)} [--ros-args ...]")
getattr(executables, sys.argv.pop(1))()

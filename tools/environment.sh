#!/usr/bin/env bash
# Makes .venv, on top of the sourced ROS if there is one, else with ROS from pip where it has wheels.
# The argument is the file by which make knows an environment of this kind.
set -euo pipefail

install() { .venv/bin/python -m pip install --quiet --no-compile --constraint .venv/constraints.txt "$@"; }

python=python3
if [ -n "${ROS_DISTRO:-}" ]; then
  # The distribution's cv_bridge is built against its own OpenCV and NumPy 1.
  options=--system-site-packages constraint="numpy<2"
else
  options="" constraint=""
  wanted=python$(cat .python-version) # the newest that onnxruntime is built for
  if $wanted -c "import ensurepip" 2>/dev/null; then python=$wanted; fi
fi
[ -e "$1" ] || $python -m venv --clear $options .venv
echo "$constraint" >.venv/constraints.txt
touch .venv/COLCON_IGNORE

echo "Installing into .venv"
if ! install --only-binary pybullet pybullet 2>/dev/null; then
  echo "pybullet has no wheel for this Python, and takes some minutes to compile"
  install numpy setuptools wheel
  install --no-build-isolation pybullet # so that it finds NumPy, and returns images as arrays
fi

if [ -n "${ROS_DISTRO:-}" ]; then
  install --upgrade pip # an old one would put `eea` where colcon does, and not in bin
  install --requirement requirements.txt "coverage>=7.6.1" # numba cannot be imported beside an older one
  install --no-deps --editable .
else
  install --editable .
  if [ "$(uname -sm)" = "Linux x86_64" ]; then
    install "ros-jazzy-rclpy[fastrtps]" ros-jazzy-{sensor,visualization,diagnostic}-msgs ros-jazzy-std-srvs
    bash tools/messages.sh .venv
  fi
fi

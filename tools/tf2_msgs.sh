#!/usr/bin/env bash
# ROS from pip lacks tf2_msgs. This generates its one message into the virtual environment given.
set -euo pipefail

prefix=$(realpath "$1")
python=$prefix/bin/python
if "$python" -c "import tf2_msgs.msg" 2>/dev/null; then exit 0; fi

echo "Generating tf2_msgs"
"$python" -m pip install --quiet --no-compile catkin-pkg "cmake<4" setuptools \
  ros-jazzy-{rosidl-{default,core}-generators,python-cmake-module,domain-coordinator,ament-package} \
  ros-jazzy-ament-cmake{,-include-directories,-ros,-gmock,-gtest,-pytest}

# The wheels name the header folders of the machine that built them.
python_headers=$("$python" -c "import sysconfig; print(sysconfig.get_path('include'))")
numpy_headers=$("$python" -c "import numpy; print(numpy.get_include())")
sed -i -E "s#[^\";]*/include/python3[.0-9]*#$python_headers#g; s#[^\";]*/numpy/_?core/include#$numpy_headers#g" \
  "$prefix"/share/*/cmake/*pyExport*.cmake

source=$(mktemp -d)
trap 'rm -rf "$source"' EXIT
mkdir "$source/msg"
echo "geometry_msgs/TransformStamped[] transforms" >"$source/msg/TFMessage.msg"
cat >"$source/package.xml" <<'END'
<package format="3">
  <name>tf2_msgs</name>
  <version>0.0.0</version>
  <description>The message on /tf</description>
  <maintainer email="maintainers@eea-perception.example">The eea_perception maintainers</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
END
cat >"$source/CMakeLists.txt" <<'END'
cmake_minimum_required(VERSION 3.20)
project(tf2_msgs)
find_package(ament_cmake REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
rosidl_generate_interfaces(tf2_msgs msg/TFMessage.msg DEPENDENCIES geometry_msgs)
ament_package()
END

export PATH=$prefix/bin:$PATH AMENT_PREFIX_PATH=$prefix CMAKE_PREFIX_PATH=$prefix
if ! {
  cmake -S "$source" -B "$source/build" -DCMAKE_INSTALL_PREFIX="$prefix" -DPython3_EXECUTABLE="$python" -DBUILD_TESTING=OFF &&
    cmake --build "$source/build" --parallel 4 --target install
} >"$prefix/tf2_msgs.log" 2>&1; then
  echo "tf2_msgs did not build, so the nodes cannot run. It needs a C++ compiler and Python's headers" \
    "(python3-dev): see $prefix/tf2_msgs.log. Install them and run 'make clean'." >&2
fi

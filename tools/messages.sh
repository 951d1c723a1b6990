#!/usr/bin/env bash
# ROS from pip lacks some message packages. This generates the messages that the nodes use, laid out as in
# Jazzy, into the virtual environment given: tf2_msgs, and with `all` those for detections and MoveIt too.
set -euo pipefail

prefix=$(realpath "$1")
python=$prefix/bin/python
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export PATH=$prefix/bin:$PATH AMENT_PREFIX_PATH=$prefix CMAKE_PREFIX_PATH=$prefix

prepare() {
  "$python" -m pip install --quiet --no-compile catkin-pkg "cmake<4" setuptools \
    ros-jazzy-{rosidl-{default,core}-generators,python-cmake-module,domain-coordinator,ament-package} \
    ros-jazzy-ament-cmake{,-include-directories,-ros,-gmock,-gtest,-pytest} ros-jazzy-{shape,trajectory}-msgs

  # The wheels name the header folders of the machine that built them.
  python_headers=$("$python" -c "import sysconfig; print(sysconfig.get_path('include'))")
  numpy_headers=$("$python" -c "import numpy; print(numpy.get_include())")
  sed -i -E "s#[^\";]*/include/python3[.0-9]*#$python_headers#g; s#[^\";]*/numpy/_?core/include#$numpy_headers#g" \
    "$prefix"/share/*/cmake/*pyExport*.cmake
}

# Takes the package and those that it uses. Each line of input is a message's name, then fields with commas between.
generate() {
  local package=$1 source=$work/$1 log=$prefix/$1.log
  shift
  if "$python" -c "import $package.msg" 2>/dev/null; then return; fi
  echo "Generating $package"
  [ -n "$(ls "$work")" ] || prepare </dev/null
  mkdir -p "$source/msg"
  while read -r name fields; do echo "${fields//, /$'\n'}" >>"$source/msg/$name.msg"; done
  cat >"$source/package.xml" <<END
<package format="3">
  <name>$package</name>
  <version>0.0.0</version>
  <description>The messages that eea_perception uses</description>
  <maintainer email="maintainers@eea-perception.example">The eea_perception maintainers</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
END
  cat >"$source/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.20)
project($package)
$(printf 'find_package(%s REQUIRED)\n' ament_cmake rosidl_default_generators "$@")
rosidl_generate_interfaces($package $(cd "$source" && echo msg/*) DEPENDENCIES $*)
ament_package()
END
  if ! {
    cmake -S "$source" -B "$source/build" -DCMAKE_INSTALL_PREFIX="$prefix" -DPython3_EXECUTABLE="$python" -DBUILD_TESTING=OFF &&
      cmake --build "$source/build" --parallel 4 --target install
  } >"$log" 2>&1; then
    echo "$package did not build, so the nodes that use it cannot run. It needs a C++ compiler and Python's headers" \
      "(python3-dev): see $log. Install them and run 'make clean'." >&2
  fi
}

generate tf2_msgs geometry_msgs <<<"TFMessage geometry_msgs/TransformStamped[] transforms"
[ "${2:-}" = all ] || exit 0

generate vision_msgs std_msgs geometry_msgs <<'END'
BoundingBox3D geometry_msgs/Pose center, geometry_msgs/Vector3 size
ObjectHypothesis string class_id, float64 score
ObjectHypothesisWithPose ObjectHypothesis hypothesis, geometry_msgs/PoseWithCovariance pose
Detection3D std_msgs/Header header, ObjectHypothesisWithPose[] results, BoundingBox3D bbox, string id
Detection3DArray std_msgs/Header header, Detection3D[] detections
END
generate object_recognition_msgs std_msgs <<<"ObjectType string key, string db"
generate octomap_msgs std_msgs geometry_msgs <<'END'
Octomap std_msgs/Header header, bool binary, string id, float64 resolution, int8[] data
OctomapWithPose std_msgs/Header header, geometry_msgs/Pose origin, Octomap octomap
END
generate moveit_msgs {std,geometry,sensor,shape,trajectory,object_recognition,octomap}_msgs <<'END'
CollisionObject std_msgs/Header header, geometry_msgs/Pose pose, string id, object_recognition_msgs/ObjectType type
CollisionObject shape_msgs/SolidPrimitive[] primitives, geometry_msgs/Pose[] primitive_poses
CollisionObject shape_msgs/Mesh[] meshes, geometry_msgs/Pose[] mesh_poses
CollisionObject shape_msgs/Plane[] planes, geometry_msgs/Pose[] plane_poses
CollisionObject string[] subframe_names, geometry_msgs/Pose[] subframe_poses
CollisionObject byte ADD=0, byte REMOVE=1, byte APPEND=2, byte MOVE=3, byte operation
AttachedCollisionObject string link_name, CollisionObject object, string[] touch_links
AttachedCollisionObject trajectory_msgs/JointTrajectory detach_posture, float64 weight
RobotState sensor_msgs/JointState joint_state, sensor_msgs/MultiDOFJointState multi_dof_joint_state
RobotState AttachedCollisionObject[] attached_collision_objects, bool is_diff
AllowedCollisionEntry bool[] enabled
AllowedCollisionMatrix string[] entry_names, AllowedCollisionEntry[] entry_values
AllowedCollisionMatrix string[] default_entry_names, bool[] default_entry_values
LinkPadding string link_name, float64 padding
LinkScale string link_name, float64 scale
ObjectColor string id, std_msgs/ColorRGBA color
PlanningSceneWorld CollisionObject[] collision_objects, octomap_msgs/OctomapWithPose octomap
PlanningScene string name, RobotState robot_state, string robot_model_name
PlanningScene geometry_msgs/TransformStamped[] fixed_frame_transforms, AllowedCollisionMatrix allowed_collision_matrix
PlanningScene LinkPadding[] link_padding, LinkScale[] link_scale, ObjectColor[] object_colors
PlanningScene PlanningSceneWorld world, bool is_diff
END

# Colour and depth of an Intel RealSense, by realsense-ros, with its default names and settings:
#   ros2 launch realsense2_camera rs_launch.py
# The depth is found beside the colour, whether or not the driver aligns it.
/**:
  ros__parameters:
    left: /camera/camera/color/image_raw

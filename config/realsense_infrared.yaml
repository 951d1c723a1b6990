# The infrared pair of an Intel RealSense D400, by realsense-ros, with its default names:
#   ros2 launch realsense2_camera rs_launch.py enable_infra1:=true enable_infra2:=true
# These images are grey, so the target is never a colour.
/**:
  ros__parameters:
    left: /camera/camera/infra1/image_rect_raw
    right: /camera/camera/infra2/image_rect_raw
    rectified: "true"

# A Stereolabs ZED, by zed-ros2-wrapper 5.1 or later, with its default names.
# The wrapper offers these topics only with `video.publish_left_right: true` in its own configuration.
# Before 5.1 they were left/image_rect_color and right/image_rect_color, and always offered.
/**:
  ros__parameters:
    left: /zed/zed_node/left/color/rect/image
    right: /zed/zed_node/right/color/rect/image
    rectified: "true"

# What stereo_image_proc.launch.py of image_pipeline publishes with namespace:=stereo.
# Rectifying is not needed: the raw topics beside these, which are the default, cost the robot less.
/**:
  ros__parameters:
    left: /stereo/left/image_rect_color
    right: /stereo/right/image_rect_color
    rectified: "true"

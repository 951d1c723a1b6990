"""Records, markers and overlays, free of ROS: shared by the nodes and the result files."""

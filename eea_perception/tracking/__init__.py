"""Following things of known shape from frame to frame."""

"""Physical models of what a stereo camera sees, and what happens to them."""

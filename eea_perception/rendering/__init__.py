"""What a model predicts along a ray: compiled, and drawn by pybullet."""

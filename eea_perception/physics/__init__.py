"""The pybullet world, URDF, and what-if simulation."""

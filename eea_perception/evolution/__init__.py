"""Exploration and estimation: the fast method and the two papers'."""

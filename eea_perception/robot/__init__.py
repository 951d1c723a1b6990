"""The robot itself, drawn so that it is never taken for an object."""

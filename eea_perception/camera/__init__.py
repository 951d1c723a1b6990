"""Calibration, pixels and rays, image encodings, pairing, and transforms over time."""

"""Readers of bags, videos, folders and calibration files; writers of results."""

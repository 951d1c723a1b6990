"""Readers of bags, videos and folders."""

"""Thin nodes: the only place that imports rclpy."""

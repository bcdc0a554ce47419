"""Passes -> a WebGL page."""

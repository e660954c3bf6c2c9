"""Each task's settings and presets. Quick to import."""

"""The charts, which need matplotlib."""

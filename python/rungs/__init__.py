"""Rungs' Python tools. Imports point one way: command.py, results/, plots/, then the commands."""

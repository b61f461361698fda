"""Runs the attempts of jobs. `run.py` tells the story of one."""

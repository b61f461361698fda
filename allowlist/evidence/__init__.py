"""Holds the agent's words against the saved pages, and makes them safe to publish."""

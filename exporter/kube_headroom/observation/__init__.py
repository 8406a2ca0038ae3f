"""Adds what is seen to the history. Nothing else changes it."""

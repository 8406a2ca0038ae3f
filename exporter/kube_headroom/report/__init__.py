"""Assessments in words, for the terminal and the page."""

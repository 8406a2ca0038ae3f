"""Sentences and tables of words that more than one output uses."""

"""From an assessment to findings, with one file for each subject."""

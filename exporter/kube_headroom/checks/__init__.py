"""One check a file: from an assessment to a finding."""

"""The Node Tuning Operator's objects, and its way of choosing a profile."""

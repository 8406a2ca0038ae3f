"""A simulated API server and kubelets, shared by the demo, the tests and the benchmark."""

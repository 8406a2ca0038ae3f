"""Where facts come from: the API server, kubelets and saved files."""

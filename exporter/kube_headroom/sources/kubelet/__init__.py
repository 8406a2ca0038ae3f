"""Reading kubelets, directly or through the API server."""

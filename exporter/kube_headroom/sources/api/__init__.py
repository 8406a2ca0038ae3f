"""Reading the API server: credentials, paged lists and watches."""

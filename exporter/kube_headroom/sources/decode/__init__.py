"""From the API's JSON to the model. Each struct here names only the fields that we use; the rest is skipped unread."""

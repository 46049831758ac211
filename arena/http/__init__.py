"""What the API and the pages both need in order to answer a request."""

"""The API and the pages as one Flask app, and the HTTP server that runs it."""

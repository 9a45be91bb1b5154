"""What the HTTP API and the console share: tokens, access rules and error responses."""

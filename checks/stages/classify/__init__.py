"""CLASSIFY: admits events, and grades each piece of evidence on its own."""

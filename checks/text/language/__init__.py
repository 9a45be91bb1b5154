"""Reads claims and passages: words, quotes, values, support and citations."""

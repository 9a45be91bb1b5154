"""A judge that asks a chat model behind an OpenAI-compatible endpoint. It needs no extra."""

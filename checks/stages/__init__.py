"""The three state machines, and what they share. What they store must stay readable by every later release."""

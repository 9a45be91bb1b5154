"""Webhooks: tell the operator's receivers of chosen verdicts, and of changes to what actions relied on.

They are sent by a process of their own, which reads the public topics like any consumer. Nothing waits for it.
"""

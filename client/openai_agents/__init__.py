"""Gate agents of the OpenAI Agents SDK. Needs the extra `openai-agents`."""

from evidence_ledger.client.openai_agents.runners import GatedRunner

__all__ = ["GatedRunner"]

"""Answers rays, probes and questions about contacts. A query changes no state."""

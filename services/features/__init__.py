"""The calls on facts, links, policies and documents, across a tenant, and by an LLM."""

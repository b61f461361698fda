"""All that the agent can do: the allow-list, the research procedure and the tools."""

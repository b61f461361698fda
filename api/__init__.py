"""What apps and people can ask: one list of operations, served as REST, MCP and web pages."""

"""The digr command: it starts the processes, and is otherwise a client of the API."""

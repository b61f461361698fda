"""The web pages: ask, watch the queue, read a report beside its sources, and search the library."""

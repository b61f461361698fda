"""What is known: settings, jobs, events, notices and report folders."""

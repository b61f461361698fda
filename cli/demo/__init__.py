"""A whole job with no login and no network: a scripted model and sample pages on loopback."""

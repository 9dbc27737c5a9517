"""Code generators for rule sets."""

"""Bottom-up enumeration of typed programs."""

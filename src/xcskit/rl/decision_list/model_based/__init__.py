"""Policy search in a learned dynamics model."""

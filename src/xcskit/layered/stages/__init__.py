"""The search algorithms that share the budget of one layer, and their configuration."""

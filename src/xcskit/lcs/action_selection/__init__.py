"""Strategies that select an action from the match set. Their role is "policy"."""

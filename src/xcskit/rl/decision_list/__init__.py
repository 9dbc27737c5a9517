"""The default learner, whose policy is a decision list."""

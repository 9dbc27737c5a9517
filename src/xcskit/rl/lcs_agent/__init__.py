"""The learner whose policy is the population of a learning classifier system (LCS)."""

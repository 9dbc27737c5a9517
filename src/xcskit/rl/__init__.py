"""Reinforcement learning on Gymnasium environments."""

lazy from xcskit.rl.base import Agent
lazy from xcskit.rl.evaluation import Score

__all__ = ["Agent", "Score"]

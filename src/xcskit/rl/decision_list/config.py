"""The settings of the decision-list learner."""

import msgspec


class DecisionListConfig(msgspec.Struct, forbid_unknown_fields=True):
    """Settings that a learner shares with its planner, and that are saved with the agent.

    Attributes:
        seed: Together with the episode and step counts, determines every random choice.
        input_names: Name of each element of an observation.
        discount: Discount factor of the tabular MDP, in [0, 1).
        exploration: Amount of exploration, in [0, 1].
        time_limit: The attached environment's limit on episode length, or 0 if it has none.
        evolve: Whether XCSF runs its genetic algorithm in the dynamics model. False is an ablation.
    """

    seed: int
    input_names: tuple[str, ...]
    discount: float
    exploration: float
    time_limit: int = 0
    evolve: bool = True

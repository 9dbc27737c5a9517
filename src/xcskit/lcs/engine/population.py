"""The population [P]: the parameters of each macro-classifier, in fixed slots, and deletion."""

from typing import NamedTuple, Self

import numpy as np

from xcskit._jit import Record, component, count_trailing_zeros
from xcskit._jit.bitset import make_bitset, set_bit, unpack_bits
from xcskit._jit.random import below
from xcskit._utils.typing import Array, Bitset, IntArray, RngState
from xcskit._utils.validation import require_condition, require_within
from xcskit.lcs.config import MAX_COUNT, Settings
from xcskit.lcs.protocols import Serializable
from xcskit.lcs.step import Step

# A block is the slots of one word of the bitset `alive`.
_BLOCK_SHIFT = 6
_BLOCK_SIZE = 1 << _BLOCK_SHIFT

VOTE_SCALE = 256  # deletion votes are fixed-point integers, so that their running sums are exact
_MAX_VOTE = 2.0**38
_ROUND_UP = 0.999  # added before truncation, so that a small vote does not become 0
_MAX_FITNESS_PENALTY = 1e4
_MIN_FITNESS = 1e-300  # prevents division by zero


class ClassifierStats(Record):
    """The parameters of one macro-classifier, with Butz and Wilson's symbols."""

    numerosity: int  # num; 0 in a free slot
    fitness: float  # F, of all its micro-classifiers together
    error: float  # epsilon
    experience: int  # exp
    fitness_update_count: int  # exceeds the experience if fitness is shared in the match set
    action_set_size: float  # as
    ga_timestamp: int  # ts
    insertion_index: int  # the population's `insertion_count` when it was inserted


class Totals(Record):
    """The counters of a population, and sums over its classifiers."""

    time: int  # t, the number of exploring steps
    insertion_count: int  # of macro-classifiers
    deletion_count: int  # of macro-classifiers
    numerosity: int
    fitness: float
    votes: int
    max_payoff: float


@component(Serializable)
class Population(NamedTuple):
    """The state of each classifier that does not depend on its representation.

    Attributes:
        stats: The `ClassifierStats` of each slot.
        totals: Counters and running sums.
        votes: The deletion vote of each slot at its last update, times VOTE_SCALE.
        block_votes: The sum of `votes` over each block of slots.
        alive: The slots that hold a classifier.
    """

    stats: Array
    totals: Totals
    votes: IntArray
    block_votes: IntArray
    alive: Bitset

    @classmethod
    def make_empty(cls, capacity: int) -> Self:
        """Allocate a population of `capacity` free slots."""
        alive = make_bitset(capacity)
        return cls(
            stats=ClassifierStats.make_array(capacity),
            totals=Totals.from_fields(),
            votes=np.zeros(capacity, np.int64),
            block_votes=np.zeros(len(alive), np.int64),
            alive=alive,
        )

    def get_live_slots(self) -> IntArray:
        """Return the slots that hold a classifier, in ascending order. Not compiled."""
        return np.flatnonzero(self.stats["numerosity"])

    def find_free_slot(self, start: int) -> int:
        """Return the lowest free slot that is at least `start`. The caller ensures there is one."""
        block = start >> _BLOCK_SHIFT
        skipped_count = np.uint64(start & (_BLOCK_SIZE - 1))
        free_mask = ~self.alive[block] >> skipped_count << skipped_count
        while not free_mask:
            block += 1
            free_mask = ~self.alive[block]
        return _BLOCK_SIZE * block + count_trailing_zeros(free_mask)

    def add_classifier(
        self, slot: int, fitness: float, error: float, action_set_size: float
    ) -> None:
        """Put a classifier with numerosity 1 and no experience in the free `slot`."""
        classifier = self.stats[slot]
        classifier.numerosity = 1
        classifier.fitness = fitness
        classifier.error = error
        classifier.experience = 0
        classifier.fitness_update_count = 0
        classifier.action_set_size = action_set_size
        classifier.ga_timestamp = self.totals.time
        classifier.insertion_index = self.totals.insertion_count
        self.totals.insertion_count += 1
        self.totals.numerosity += 1
        self.totals.fitness += fitness
        set_bit(self.alive, slot, True)
        self.set_vote(slot, action_set_size * VOTE_SCALE)

    def add_numerosity(self, slot: int, change: int) -> None:
        """Add `change` to the numerosity of `slot`, and free the slot if that reaches 0."""
        classifier = self.stats[slot]
        micro_vote = self.votes[slot] / classifier.numerosity
        classifier.numerosity += change
        self.totals.numerosity += change
        self.set_vote(slot, micro_vote * classifier.numerosity)
        if classifier.numerosity == 0:
            self.totals.fitness -= classifier.fitness
            self.totals.deletion_count += 1
            set_bit(self.alive, slot, False)

    def set_vote(self, slot: int, vote: float) -> None:
        """Store the scaled `vote` of `slot`, rounded up, and update the sums."""
        change = int(min(vote, _MAX_VOTE) + _ROUND_UP) - self.votes[slot]
        self.votes[slot] += change
        self.block_votes[slot >> _BLOCK_SHIFT] += change
        self.totals.votes += change

    def update_vote(self, slot: int, mean_fitness: float, settings: Settings) -> None:
        """Recompute the deletion vote of `slot` (DELETION VOTE).

        The vote is the action set size times the numerosity. If the classifier is experienced and
        unfit, it is multiplied by `mean_fitness` over the fitness of one micro-classifier.
        """
        classifier = self.stats[slot]
        expected_fitness = mean_fitness * classifier.numerosity
        update_count = (
            classifier.fitness_update_count if settings.count_matches else classifier.experience
        )
        is_experienced = update_count > settings.deletion_experience
        is_unfit = classifier.fitness < settings.deletion_fitness * expected_fitness
        penalty = min(expected_fitness / (classifier.fitness + _MIN_FITNESS), _MAX_FITNESS_PENALTY)
        penalty *= is_experienced & is_unfit  # avoids an unpredictable branch
        penalty = penalty if penalty > 1 else 1.0  # `max` would let a NaN into the sums
        vote = VOTE_SCALE * classifier.action_set_size * classifier.numerosity * penalty
        self.set_vote(slot, vote)

    def delete_excess(self, population_size: int, rng: RngState) -> None:
        """Delete micro-classifiers by roulette on the votes until `population_size` remain."""
        while self.totals.numerosity > population_size:
            choice_point = below(rng, self.totals.votes)
            block = 0
            while choice_point >= self.block_votes[block]:
                choice_point -= self.block_votes[block]
                block += 1
            slot = _BLOCK_SIZE * block
            while choice_point >= self.votes[slot]:
                choice_point -= self.votes[slot]
                slot += 1
            self.add_numerosity(slot, -1)

    def delete_untried(self, max_age: int) -> None:
        """Examine one slot per time step, and delete it if it has no experience after `max_age`.

        The vote of a classifier that is never updated does not grow, so roulette rarely deletes it.
        """
        slot = self.totals.time % len(self.stats)
        classifier = self.stats[slot]
        age = self.totals.time - classifier.ga_timestamp
        if classifier.numerosity and classifier.experience == 0 and age > max_age:
            self.add_numerosity(slot, -classifier.numerosity)

    def mark_up_to_date(self, step: Step) -> None:
        """Record in `step` that its sets contain only current classifiers."""
        step.sizes.insertion_count = self.totals.insertion_count
        step.sizes.deletion_count = self.totals.deletion_count

    def remove_deleted(self, step: Step) -> None:
        """Remove the classifiers that have been deleted from the sets of `step`."""
        sizes = step.sizes
        if sizes.deletion_count != self.totals.deletion_count:
            match_set = step.match_set[: sizes.match_set]
            action_set = step.action_set[: sizes.action_set]
            sizes.match_set = self.filter_survivors(match_set, sizes.insertion_count)
            sizes.action_set = self.filter_survivors(action_set, sizes.insertion_count)
        self.mark_up_to_date(step)

    def filter_survivors(self, slots: IntArray, insertion_count: int) -> int:
        """Drop the `slots` freed or reused since `insertion_count`, and return the new length."""
        survivor_count = 0
        for slot in slots:
            classifier = self.stats[slot]
            is_original = classifier.insertion_index < insertion_count
            slots[survivor_count] = slot
            survivor_count += (classifier.numerosity > 0) & is_original
        return survivor_count

    def check(self, slots: IntArray) -> None:
        _check_totals(self, slots)
        _check_votes(self)
        _check_classifiers(self.stats[slots], int(self.totals.insertion_count))


def _check_totals(population: Population, slots: IntArray) -> None:
    """Raise InputError unless the counters and the bitset agree with the live `slots`."""
    totals = population.totals
    numerosities = population.stats["numerosity"]
    require_within(numerosities, 0, len(numerosities), "numerosity")
    require_condition(
        totals.numerosity == numerosities.sum(),
        f"total numerosity must be {numerosities.sum()}; got {totals.numerosity}",
    )
    require_condition(
        np.isfinite(totals.fitness), f"total fitness must be finite; got {totals.fitness}"
    )
    require_condition(
        np.array_equal(np.flatnonzero(unpack_bits(population.alive)), slots),
        "the bitset of live slots must contain exactly the slots of positive numerosity",
    )
    require_within(totals.insertion_count, 0, MAX_COUNT - 1, "insertion count")
    require_within(totals.time, 0, MAX_COUNT - 1, "time step")


def _check_votes(population: Population) -> None:
    """Raise InputError unless roulette on the votes always ends at a live slot."""
    votes = population.votes
    require_within(votes, 0, _MAX_VOTE, "deletion vote")
    require_condition(
        (votes > 0) == (population.stats["numerosity"] > 0),
        "a deletion vote must be positive if and only if the slot's numerosity is",
    )
    block_votes = np.add.reduceat(votes, np.arange(0, len(votes), _BLOCK_SIZE))
    require_condition(
        (block_votes == population.block_votes) & (block_votes.sum() == population.totals.votes),
        "the stored sums of the deletion votes must equal the sums of the stored votes",
    )


def _check_classifiers(live_stats: Array, insertion_count: int) -> None:
    """Raise InputError unless the parameters of each live classifier are in range."""
    require_within(live_stats["action_set_size"], 0.5, 1e9, "action set size")
    require_within(live_stats["fitness"], 0, 1e9, "fitness")
    require_within(live_stats["error"], 0, 1e300, "error")
    require_within(live_stats["experience"], 0, MAX_COUNT, "experience")
    require_within(live_stats["insertion_index"], 0, insertion_count - 1, "insertion index")

"""The error that reports a layer that was not learned, with its cause and its best candidate."""

from collections.abc import Sequence

from xcskit.dsl.clauses import format_rules_briefly
from xcskit.dsl.library import Toolbox
from xcskit.exceptions import LearningFailed
from xcskit.layered.scheduler import LayerScheduler

_MIN_ACCURACY_FOR_NOISE_HINT = 0.75


def make_layer_failure(
    layer_names: Sequence[str], scheduler: LayerScheduler, toolbox: Toolbox
) -> LearningFailed:
    """Return the exception for layers that were not learned.

    Args:
        layer_names: The failed layers. The first is described, and the others are only listed.
        scheduler: The last search for the first layer.
        toolbox: The functions that were learned.
    """
    name, *other_names = layer_names
    validator = scheduler.validator
    candidate = scheduler.find_best_candidate()
    accuracy = 0.0
    if candidate is not None:
        test_examples = validator.unseen_examples or validator.training
        accuracy = validator.compute_accuracy(candidate, test_examples)

    if validator.is_unverifiable:
        cause = validator.data_error
    else:
        cause = _describe_exhausted_search(scheduler, accuracy, has_candidate=candidate is not None)
    message = f"layer {name!r} was not learned (best accuracy {accuracy:.1%}): {cause}."
    if candidate is not None:
        message += f" The best candidate is {format_rules_briefly(candidate.rules)}."
    if other_names:
        message += f" Other layers that were not learned: {', '.join(map(repr, other_names))}."
    return LearningFailed(message, toolbox, accuracy, candidate)


def _describe_exhausted_search(
    scheduler: LayerScheduler, accuracy: float, *, has_candidate: bool
) -> str:
    """Return the cost of a search that reached its limit, and a hint that fits its result."""
    cost = scheduler.metadata
    sentences = [
        f"no function passed validation within {cost.instance_count:,} instances and "
        f"{cost.seconds:.0f} s",
        "Add a simpler layer or a custom primitive for it to call, or increase `max_instances` "
        "and `max_seconds`",
    ]
    if not has_candidate:
        sentences.append("Alternatively, use discover, which learns from labels and not rewards")
    if accuracy > _MIN_ACCURACY_FOR_NOISE_HINT and not scheduler.validator.noise:
        sentences.append("If some labels are wrong, set the layer's `noise` to their fraction")
    return ". ".join(sentences)

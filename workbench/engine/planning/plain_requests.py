"""The requests that the workbench words itself: for a judge, a rubric, or a model that writes questions."""

from workbench.engine.planning.output_limits import request_parameters
from workbench.records import Arm, Messages, Request


def plain_request(arm: Arm, messages: Messages, default_limit: int) -> Request:
    """Its last message stands as the question, for a model that is an application."""
    return Request(
        model=arm.model_id,
        messages=messages,
        parameters=request_parameters(arm, default_limit),
        question=messages[-1]["content"],
        has_default_max_tokens=arm.has_default_max_tokens,
    )

"""Requests whose prompts the workbench writes: for a judge, a rubric, or a model that writes questions."""

from workbench.engine.planning.output_limits import request_parameters
from workbench.records import Arm, Messages, Request


def plain_request(arm: Arm, messages: Messages, default_limit: int) -> Request:
    """Build a request from the messages. If the model is an application, the last message is its question."""
    return Request(
        model=arm.model_id,
        messages=messages,
        parameters=request_parameters(arm, default_limit),
        question=messages[-1]["content"],
        has_default_max_tokens=arm.has_default_max_tokens,
    )

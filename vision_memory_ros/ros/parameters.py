"""The settings as ROS parameters."""

from __future__ import annotations

from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.exceptions import InvalidParameterValueException
from rclpy.node import Node

from vision_memory_ros.errors import BadInput
from vision_memory_ros.settings import Option, Settings, options


def declare(node: Node) -> Settings:
    """The settings, which follow the parameters from now on. Raises BadInput for a value that is refused."""
    settings = Settings.from_names({option.name: _declared(node, option) for option in options()})
    ours = {option.name for option in options()}

    def adjust(parameters: list[Any]) -> SetParametersResult:
        values = {each.name: each.value for each in parameters if each.name in ours}
        if values and not settings.admin_enabled:
            return SetParametersResult(successful=False, reason="admin.enabled is false")
        try:
            settings.adjust(values)
        except BadInput as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(adjust)
    return settings


def _declared(node: Node, option: Option) -> Any:
    # Dynamic typing, so that `5` will do for `5.0`; Settings checks the types.
    about = ParameterDescriptor(description=option.help, read_only=not option.adjustable, dynamic_typing=True)
    if option.low is not None and isinstance(option.default, float):
        about.floating_point_range = [FloatingPointRange(from_value=option.low, to_value=option.high)]
    elif option.low is not None and isinstance(option.default, int):
        about.integer_range = [IntegerRange(from_value=option.low, to_value=option.high)]
    default = list(option.default) if isinstance(option.default, tuple) else option.default
    try:
        return node.declare_parameter(option.name, default, about).value
    except InvalidParameterValueException:
        raise BadInput(f"{option.name} must be from {option.low} to {option.high}") from None

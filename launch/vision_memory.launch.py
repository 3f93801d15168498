"""Starts the Vision Memory node on one camera."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription

ARGUMENTS = {
    "image": ("image", "The camera's sensor_msgs/Image topic."),
    "config": (str(Path(__file__).parents[1] / "config" / "vision_memory.yaml"), "A YAML file of settings."),
    "namespace": ("", "The node's namespace."),
    "seed_file": ("", "Facts to apply at start: JSON, YAML or CSV."),
    "scope": ("", "The scope to read and write, such as site/room."),
    "home": ("", "The store's folder."),
}


def node(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    # An argument left empty must not override the YAML.
    settings = {
        name: ParameterValue(given[name], value_type=str) for name in ("seed_file", "scope", "home") if given[name]
    }
    return [
        Node(
            package="vision_memory_ros",
            executable="vision-memory",
            arguments=["node"],
            namespace=given["namespace"],
            parameters=[given["config"], settings],
            remappings=[("image", given["image"])],
            output="screen",
        )
    ]


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value=value, description=text) for name, (value, text) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=node)])

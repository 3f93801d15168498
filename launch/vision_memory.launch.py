"""Starts the Vision Memory node on one camera."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription

CONFIG = Path(__file__).parents[1] / "config"
TOPICS = {
    "image": "The camera's Image or CompressedImage topic.",
    "depth": "Its depth, aligned to colour.",
    "camera_info": "The colour image's CameraInfo, which depth needs.",
    "detections_in": "Another detector's Detection2DArray.",
}
SETTINGS = {
    "seed_file": "Facts to apply at start: JSON, YAML or CSV.",
    "scope": "The scope to read and write, such as site/room.",
    "home": "The store's folder.",
    "target_frame": "The TF frame to give positions in.",
}
SWITCHES = {
    "use_sim_time": ("use_sim_time", "true under a simulator, or a bag played with --clock."),
    "console": ("console.enabled", "true serves the console on loopback, and prints its address."),
}
ARGUMENTS = {
    **{name: (name, text) for name, text in TOPICS.items()},
    **{name: ("", text) for name, text in SETTINGS.items()},
    **{name: ("", text) for name, (_, text) in SWITCHES.items()},
    "camera": ("", "With no driver: a webcam's number, or a video file, to publish on the image topic."),
    "config": (str(CONFIG / "vision_memory.yaml"), "A YAML file of settings."),
    "namespace": ("", "The node's namespace."),
}


def nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    # An argument left empty must not override the YAML.
    settings = {name: ParameterValue(given[name], value_type=str) for name in SETTINGS if given[name]}
    settings |= {
        setting: given[name].lower() in ("true", "1") for name, (setting, _) in SWITCHES.items() if given[name]
    }
    common = {
        "package": "vision_memory_ros",
        "executable": "vision-memory",
        "namespace": given["namespace"],
        "remappings": [(name, given[name]) for name in TOPICS],
        "output": "screen",
    }
    camera = [Node(arguments=["camera", given["camera"]], **common)] if given["camera"] else []
    return [Node(arguments=["node"], parameters=[given["config"], settings], **common), *camera]


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value=value, description=text) for name, (value, text) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=nodes)])

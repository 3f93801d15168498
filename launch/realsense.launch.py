"""Starts a RealSense with its depth aligned to colour, and the node on it. It takes the node's launch arguments too."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.conditions import IfCondition
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from launch import LaunchDescription

TOPICS = {"image": "color/image_raw", "depth": "aligned_depth_to_color/image_raw", "camera_info": "color/camera_info"}


def generate_launch_description() -> LaunchDescription:
    driver = Node(
        package="realsense2_camera",
        executable="realsense2_camera_node",
        namespace="camera",
        name="camera",
        parameters=[{"align_depth.enable": True, "enable_sync": True}],
        condition=IfCondition(LaunchConfiguration("driver")),
    )
    node = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(Path(__file__).with_name("vision_memory.launch.py"))),
        launch_arguments=[(name, [LaunchConfiguration("prefix"), f"/{topic}"]) for name, topic in TOPICS.items()],
    )
    arguments = [
        DeclareLaunchArgument("driver", default_value="true", description="false if the driver is running already."),
        DeclareLaunchArgument("prefix", default_value="/camera/camera", description="Where the driver's topics are."),
    ]
    return LaunchDescription([*arguments, driver, node])

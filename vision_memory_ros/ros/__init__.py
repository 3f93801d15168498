"""The ROS 2 front end, and the only part that imports ROS."""

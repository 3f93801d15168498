"""Where things are in the two garage photographs. The boxes are model-labelled."""

from vision_memory_ros.records import Box

IN_LEFT = {"red bin": Box(547, 181, 71, 73), "headlight": Box(509, 124, 53, 65)}
IN_RIGHT = {"red bin": Box(505, 181, 88, 73), "headlight": Box(452, 124, 53, 65)}
MOTORCYCLE_IN_RIGHT = Box(45, 95, 586, 357)

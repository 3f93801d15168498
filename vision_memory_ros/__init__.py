"""Vision Memory: object memory for robots. Start at `vision_memory_ros.api.VisionMemory`."""

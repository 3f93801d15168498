import sys

from vision_memory_ros.cli.main import main

sys.exit(main())

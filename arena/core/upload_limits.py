"""What an uploaded bot may use in its sandbox. Its memory is a setting, `upload_memory_mb`."""

MB = 1024 * 1024

PROCESSES = 64
"""Processes and threads together."""
OPEN_FILES = 256
"""For each process."""
SCRATCH_MB = 64
"""In /tmp, the only folder that it can write to. This counts towards its memory too."""
OUTPUT_MB = 1
"""What it may print while it loads, and for each decision."""
LOAD_S = 20

BUILD_S = 120
BUILD_MEMORY_MB = 2048
BUILD_PROCESSES = 256
BUILD_SCRATCH_MB = 512
"""For the copy of the bot's files and /tmp together."""
BUILT_MB = 128
BUILT_FILES = 2000
"""What the bot's folder may hold after its build."""

#!/usr/bin/env -S python3 -S
"""Pass each line on after 32 ms, like a call to a slow service. It takes no core, so any number can run."""
import sys
import time

for line in sys.stdin:
    time.sleep(0.032)
    sys.stdout.write(line)

#!/usr/bin/env python3
"""Pass each line on after 32 ms, as a program that calls a slow service would. It takes no core, so any number can run."""
import sys
import time

for line in sys.stdin:
    time.sleep(0.032)
    sys.stdout.write(line)

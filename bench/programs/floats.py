#!/usr/bin/env python3
"""Prints each line as a number, and fails on one that is none."""

import sys

for line in sys.stdin:
    print(float(line))

#!/bin/sh
# Counts the responses in logs/ by status. Only new and changed files are mapped.
exec gostream -input logs -output out -overwrite -checkpoint checkpoint \
	-mapper statuses.py -reducer :sum

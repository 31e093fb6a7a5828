#!/usr/bin/env python3
"""Mapper: print CUSTOMER<tab>0<tab>0<tab>NAME. The first 0 puts it before the customer's orders."""

import csv
import sys


def main() -> None:
    for row in csv.DictReader(sys.stdin):
        print(row["customer"], 0, 0, row["name"], sep="\t")


if __name__ == "__main__":
    main()

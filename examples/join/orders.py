#!/usr/bin/env python3
"""Mapper: print CUSTOMER<tab>1<tab>AMOUNT<tab>ORDER."""

import csv
import sys


def main() -> None:
    for row in csv.DictReader(sys.stdin):
        print(row["customer"], 1, row["amount"], row["order"], sep="\t")


if __name__ == "__main__":
    main()

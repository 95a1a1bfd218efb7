#!/usr/bin/env bash
# Makes the directory $1, for engines that are unpacked and not installed.
set -euo pipefail
mkdir -p "$1"

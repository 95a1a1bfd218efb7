#!/bin/sh
# Stands for work that takes as long as the test wants.
: >started
until [ -e release ]; do sleep 0.05; done

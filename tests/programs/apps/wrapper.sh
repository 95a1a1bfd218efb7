#!/bin/sh
# No exec and no trap, like many entrypoint scripts.
"$@"
echo "the server has ended"

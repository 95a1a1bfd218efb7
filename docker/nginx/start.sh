#!/bin/sh
# No exec and no trap, like many entrypoint scripts.
nginx -e stderr -c /app/nginx.conf
echo "nginx has ended"

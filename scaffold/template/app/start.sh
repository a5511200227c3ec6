#!/bin/sh
set -eu
# Safe to repeat: what is already in the volume stays.
[ -e /data/index.html ] || echo 'Hello from plugin-name.' > /data/index.html
exec httpd -f -p 8080 -h /data

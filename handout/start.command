#!/bin/sh
# Starts JupyterLab. The first start installs the course into this folder.
if ! command -v python3 >/dev/null; then
  echo "Python was not found. Do step 1 of INSTALL.md."
  exit 1
fi
exec python3 "$(dirname "$0")/start.py" "$@"

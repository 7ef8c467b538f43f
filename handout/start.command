#!/bin/sh
# Starts JupyterLab. The first start installs the course into this folder.
cd "$(dirname "$0")" || exit 1

if [ ! -x .uv/bin/uv ]; then
  if ! { python3 -m venv .uv && .uv/bin/python -m pip install --quiet uv; }; then
    echo "The install failed. It needs Python with venv, and a network. See INSTALL.md."
    exit 1
  fi
fi
exec .uv/bin/uv run --frozen --no-dev jupyter lab \
  --LabApp.default_url=/lab/tree/notebooks/00_start_here.ipynb "$@"

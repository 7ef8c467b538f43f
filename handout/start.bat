@echo off
rem Starts JupyterLab. The first start installs the course into this folder.
cd /d "%~dp0"

if not exist pyproject.toml (
  echo Unpack the whole zip first: right-click it and choose Extract All.
  goto failed
)
if not exist .uv\Scripts\uv.exe (
  py -m venv .uv || python -m venv .uv
  .uv\Scripts\python -m pip install --quiet uv || goto failed
)
.uv\Scripts\uv run --frozen --no-dev jupyter lab --LabApp.default_url=/lab/tree/notebooks/00_start_here.ipynb %*
if not errorlevel 1 exit /b

:failed
echo The course did not start. It needs Python, and a network the first time. See INSTALL.md.
pause

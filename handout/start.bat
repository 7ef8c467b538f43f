@echo off
rem Starts JupyterLab. The first start installs the course into this folder.
rem Unlike cd, pushd also works on a network path.
pushd "%~dp0"

if not exist start.py (
  echo Unpack the whole zip first: right-click it and choose Extract All.
  goto failed
)
set COURSE_PYTHON=py
py -c "" >nul 2>nul
if errorlevel 1 set COURSE_PYTHON=python
%COURSE_PYTHON% -c "" >nul 2>nul
if errorlevel 1 (
  echo Python was not found. Do step 1 of INSTALL.md.
  goto failed
)
%COURSE_PYTHON% start.py %*
if not errorlevel 1 exit /b

:failed
pause
exit /b 1

"""On a JupyterHub, "python3" is the school's Python, and the course is a kernel beside it."""

import sys
from pathlib import Path

KERNEL = "agents-course"


def own_kernel() -> dict[str, str]:
    """The `kernelspec` of a notebook that uses that kernel, or {} if it is not this Python."""
    from jupyter_client.kernelspec import NoSuchKernel, get_kernel_spec

    try:
        spec = get_kernel_spec(KERNEL)
    except NoSuchKernel:
        return {}
    if Path(spec.argv[0]).parent.resolve() != Path(sys.executable).parent.resolve():
        return {}
    return {"name": KERNEL, "display_name": spec.display_name, "language": "python"}

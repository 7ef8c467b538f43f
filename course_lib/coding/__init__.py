"""For agents that write Python: a tool that runs it safely, and a way for small models to act."""

from course_lib.coding.fences import code_blocks
from course_lib.coding.folder import read_folder
from course_lib.coding.tool import python_tool

__all__ = ["code_blocks", "python_tool", "read_folder"]

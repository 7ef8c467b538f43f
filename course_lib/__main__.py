from course_lib.cli import app

app(prog_name="course")

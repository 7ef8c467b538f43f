"""Plots and widgets for the lessons. Each widget has a still picture for readers with no kernel."""

from course_lib.views.growth import plot_compounding, plot_cost_growth
from course_lib.views.limits import limit_sliders, plot_limits
from course_lib.views.messages import message_stepper, show_messages

__all__ = [
    "limit_sliders",
    "message_stepper",
    "plot_compounding",
    "plot_cost_growth",
    "plot_limits",
    "show_messages",
]

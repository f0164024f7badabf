"""Boards, plates and signal heads drawn in the variety of real ones, and what holds them up."""

from .assemblies import arrange
from .makers import draw_panel
from .signal_heads import draw_signal_head
from .supports import draw_support

__all__ = ["arrange", "draw_panel", "draw_signal_head", "draw_support"]

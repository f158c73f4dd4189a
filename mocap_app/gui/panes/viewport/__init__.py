"""The 3D view. Its pictures are drawn off screen and off the window's thread.

An OpenGL widget would have Qt send the whole window through OpenGL for every repaint of any pane. Without a graphics
card that costs more than everything else together, and with a broken driver it blanks the window.
"""

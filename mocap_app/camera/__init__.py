"""One camera model, and the estimation of its lens, gravity and motion."""

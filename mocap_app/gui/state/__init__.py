"""What is open, and what is kept between runs. Panes read it and follow its signals."""

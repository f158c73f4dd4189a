"""Any top-down mmpose model as a detector, run in an environment of its own."""

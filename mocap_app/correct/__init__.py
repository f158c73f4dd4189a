"""Changes to 2D tracks: left-right repair, the user's edits, and a range that was captured again."""

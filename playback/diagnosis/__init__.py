"""`sim check` and `sim explain`: which condition makes two runs diverge, and at which line."""

"""`sim check` and `sim explain`: which condition makes two runs part, and at which line."""

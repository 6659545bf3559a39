"""`sim nightly`: which jobs a night has, keeping their results, and grouping failures into bugs."""

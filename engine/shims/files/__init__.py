"""File shims: the overlay that receives a run's writes, and the save files that it records."""

"""The steps of jobs. Each is a function `NAME_step(task, folder)` that returns a Reply."""

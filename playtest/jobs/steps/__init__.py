"""The steps of jobs. Each module has a function `perform(task, folder)`, which gives a Reply."""

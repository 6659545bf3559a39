"""A job is a plain value. Each of its steps has a process of its own, here or on a cluster."""

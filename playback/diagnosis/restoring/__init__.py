"""`sim check -restore`: rollback and late join, and the cause of what they find."""

"""`sim explore`: it keeps the inputs that reach something new, and plays on from them."""

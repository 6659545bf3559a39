"""What is done with finished recordings: info, diff, pack and update."""

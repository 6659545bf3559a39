"""`sim nightly`: plans a night's jobs, stores their results, and groups failures into bugs."""

"""One reader a file format. Each turns a file into tables, and knows nothing of targets or features."""

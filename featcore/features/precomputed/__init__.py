"""Features that a user computed elsewhere: reading their `files`, and checking their `arrays`."""

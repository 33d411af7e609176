"""Features that a user computed elsewhere: reading their `files`, and their `extractor`."""

"""From the bytes of a key file to its numbers, whatever kind of key they make."""

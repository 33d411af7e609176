"""What follows from an evaluation: advice, causes of errors, and the merits of each stage."""

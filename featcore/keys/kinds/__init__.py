"""The `AnswerKey` interface, its `verdicts`, and a file for each kind of key."""

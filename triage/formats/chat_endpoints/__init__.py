"""What chat endpoints send, streamed or whole, and the messages that they expect."""

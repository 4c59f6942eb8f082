"""What a call may spend, and the memory that all calls share."""

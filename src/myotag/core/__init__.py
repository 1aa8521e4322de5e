"""The values that every stage shares: studies, walls and reasons."""

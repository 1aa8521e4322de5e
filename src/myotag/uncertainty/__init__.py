"""How far each number may be off, and when that is too far."""

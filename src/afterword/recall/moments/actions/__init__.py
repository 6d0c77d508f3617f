"""What happens at an agent's actions: guards and checks stop them, and triggers bring notes."""

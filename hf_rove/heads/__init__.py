"""From word states to answers."""

"""The heap's interface, object layout, and the heaps themselves."""

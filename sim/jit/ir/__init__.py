"""The compiler that runs C2's passes on control-flow graphs."""

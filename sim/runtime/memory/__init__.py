"""The memory of the whole process, which is what a container is charged for."""

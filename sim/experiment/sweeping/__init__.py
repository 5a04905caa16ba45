"""The parts of a sweep: its file, its workers, and what it keeps in its folder."""

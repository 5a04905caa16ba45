"""The Z Garbage Collector, generational and single-generation."""

"""A heap of byte counts by region, age and lifetime class."""

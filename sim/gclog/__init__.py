"""HotSpot's GC logs, in and out."""

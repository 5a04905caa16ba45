"""What ZGC and Shenandoah share: collecting while the application runs, and sometimes outrun by it."""

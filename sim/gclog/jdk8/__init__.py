"""The logs of JDK 8 and earlier: `-XX:+PrintGCDetails` and `-verbose:gc`."""

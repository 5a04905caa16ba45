"""Puts the lines of a file back as each JVM wrote them. Only a file that fails a first reading comes here."""

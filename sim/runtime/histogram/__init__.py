"""The class histogram of `jmap -histo`: its hash table, the walk that fills it, and the VM operation."""

"""Whether image GC will save a disk."""

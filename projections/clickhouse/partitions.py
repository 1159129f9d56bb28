"""The SQL that gives a row's partition of the log, as `streams.log.partition_of` computes it."""

PARTITION = "reinterpretAsUInt32(reverse(unhex(left(subject_hash, 8)))) % {partitions:UInt32}"

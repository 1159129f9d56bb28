"""Episodes, facts and vectors in ClickHouse. The SQL is the same in process and on a server."""

<!-- ClickHouse's own logs quote queries and rows, and no erasure reaches them. -->
<clickhouse>
  <logger><level>fatal</level></logger>
  <query_log remove="1"/>
  <query_thread_log remove="1"/>
  <query_views_log remove="1"/>
  <text_log remove="1"/>
  <error_log remove="1"/>
  <asynchronous_insert_log remove="1"/>
</clickhouse>

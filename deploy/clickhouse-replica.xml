<!-- One of three replicas, each with a Keeper in it. See compose.replicated.yaml. -->
<clickhouse>
  <interserver_http_host from_env="REPLICA"/>
  <macros><shard>1</shard><replica from_env="REPLICA"/></macros>
  <zookeeper>
    <node><host>clickhouse-1</host><port>9181</port></node>
    <node><host>clickhouse-2</host><port>9181</port></node>
    <node><host>clickhouse-3</host><port>9181</port></node>
    <session_timeout_ms>4000</session_timeout_ms>
  </zookeeper>
  <keeper_server>
    <tcp_port>9181</tcp_port>
    <server_id from_env="KEEPER_ID"/>
    <coordination_settings>
      <quorum_reads>true</quorum_reads>
      <min_session_timeout_ms>4000</min_session_timeout_ms>
    </coordination_settings>
    <raft_configuration>
      <server><id>1</id><hostname>clickhouse-1</hostname><port>9234</port></server>
      <server><id>2</id><hostname>clickhouse-2</hostname><port>9234</port></server>
      <server><id>3</id><hostname>clickhouse-3</hostname><port>9234</port></server>
    </raft_configuration>
  </keeper_server>
</clickhouse>

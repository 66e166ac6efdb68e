package io.weft.protocol.document;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * The keys of Vert.x's JSON for {@code DeploymentOptions} and {@code VertxOptions}, each with its
 * type. Vert.x itself skips an unknown key or a value of the wrong type without a word.
 */
final class VertxKeys {
  /** What a key may hold. */
  sealed interface Type {}

  record Whole(long min, long max) implements Type {}

  record Flag() implements Type {}

  record Text() implements Type {}

  record Texts() implements Type {}

  record Choice(List<String> names) implements Type {}

  record Keys(Map<String, Type> types) implements Type {}

  /** Keys that a library of the user's reads, and that only it knows. */
  record Open() implements Type {}

  /** A key that must not be given. A flag among these may be false. */
  record Refused(String reason, boolean isFlag) implements Type {}

  private static final int MAX_THREADS = 10_000;
  private static final Type FLAG = new Flag();
  private static final Type TEXT = new Text();
  private static final Type THREADS = new Whole(1, MAX_THREADS);
  private static final Type TIME = new Whole(1, 999_999_999_999_999_999L);
  private static final Type POSITIVE = new Whole(1, Integer.MAX_VALUE);
  private static final Type NOT_NEGATIVE = new Whole(0, Integer.MAX_VALUE);
  private static final Type OR_MINUS_ONE = new Whole(-1, Integer.MAX_VALUE);
  private static final Type UNIT =
      new Choice(Stream.of(TimeUnit.values()).map(Enum::name).toList());
  private static final String NO_HA =
      "Weft itself replaces an instance that fails, so Vert.x's HA stays off";

  static final Keys DEPLOYMENT =
      new Builder()
          .add(new Open(), "config")
          .add(THREADS, "instances workerPoolSize")
          .add(new Choice(List.of("EVENT_LOOP", "WORKER", "VIRTUAL_THREAD")), "threadingModel")
          .add(TEXT, "workerPoolName")
          .add(TIME, "maxWorkerExecuteTime")
          .add(UNIT, "maxWorkerExecuteTimeUnit")
          .add(new Refused(NO_HA, true), "ha")
          .add(new Refused("Vert.x 5 has 'threadingModel: WORKER' in its place", true), "worker")
          .build();

  private static final Keys FILE_SYSTEM =
      new Builder()
          .add(FLAG, "classPathResolvingEnabled fileCachingEnabled fileCacheDirAsExactPath")
          .add(TEXT, "fileCacheDir")
          .build();

  private static final Keys ADDRESS_RESOLVER =
      new Builder()
          .add(TEXT, "hostsPath hostsValue")
          .add(new Texts(), "servers searchDomains")
          .add(FLAG, "optResourceEnabled rdFlag rotateServers roundRobinInetAddress")
          .add(NOT_NEGATIVE, "cacheMinTimeToLive cacheMaxTimeToLive cacheNegativeTimeToLive")
          .add(NOT_NEGATIVE, "hostsRefreshPeriod")
          .add(UNIT, "hostsRefreshPeriodUnit")
          .add(TIME, "queryTimeout")
          .add(POSITIVE, "maxQueries")
          .add(OR_MINUS_ONE, "ndots")
          .build();

  private static final Type OWN_ADDRESS =
      new Refused(
          "Weft gives each instance's bus its address; see 'network' in a node's settings", false);
  private static final Type OWN_TLS =
      new Refused(
          "Weft sets the bus's TLS, with certificates that admit only this bus's apps", false);

  private static final Keys EVENT_BUS =
      new Builder()
          .add(TIME, "clusterPingInterval clusterPingReplyInterval reconnectInterval")
          .add(
              OR_MINUS_ONE,
              "acceptBacklog reconnectAttempts soLinger sendBufferSize receiveBufferSize")
          .add(OR_MINUS_ONE, "tcpKeepAliveIdleSeconds tcpKeepAliveCount")
          .add(OR_MINUS_ONE, "tcpKeepAliveIntervalSeconds")
          .add(new Whole(-1, 255), "trafficClass")
          .add(NOT_NEGATIVE, "idleTimeout readIdleTimeout writeIdleTimeout tcpUserTimeout")
          .add(UNIT, "idleTimeoutUnit")
          .add(
              FLAG,
              "tcpNoDelay tcpKeepAlive tcpFastOpen tcpCork tcpQuickAck reuseAddress logActivity")
          .add(new Choice(List.of("SIMPLE", "HEX_DUMP")), "activityLogDataFormat")
          .add(OWN_ADDRESS, "host port clusterPublicHost clusterPublicPort reusePort")
          .add(OWN_TLS, "ssl clientAuth trustAll useAlpn crlPaths crlValues enabledCipherSuites")
          .add(
              OWN_TLS,
              "enabledSecureTransportProtocols sslHandshakeTimeout sslHandshakeTimeoutUnit")
          .add(OWN_TLS, "keyStoreOptions trustStoreOptions pemKeyCertOptions pemTrustOptions")
          .add(OWN_TLS, "pfxKeyCertOptions pfxTrustOptions")
          .add(
              new Refused("Weft sets it, to pass over an instance that is out of reach", false),
              "connectTimeout")
          .add(
              new Refused("Weft routes the bus's messages, and reads no metadata", false),
              "clusterNodeMetadata")
          .build();

  static final Keys VERTX =
      new Builder()
          .add(THREADS, "eventLoopPoolSize workerPoolSize internalBlockingPoolSize")
          .add(TIME, "blockedThreadCheckInterval maxEventLoopExecuteTime maxWorkerExecuteTime")
          .add(TIME, "warningExceptionTime")
          .add(UNIT, "blockedThreadCheckIntervalUnit maxEventLoopExecuteTimeUnit")
          .add(UNIT, "maxWorkerExecuteTimeUnit warningExceptionTimeUnit")
          .add(FLAG, "disableTCCL useDaemonThread")
          .add(new Open(), "metricsOptions")
          .add(FILE_SYSTEM, "fileSystemOptions")
          .add(ADDRESS_RESOLVER, "addressResolverOptions")
          .add(EVENT_BUS, "eventBusOptions")
          .add(new Refused(NO_HA, true), "haEnabled")
          .add(new Refused(NO_HA, false), "haGroup quorumSize")
          .add(
              new Refused(
                  "Weft guards the bus's port in a transport of its own, which is Java's NIO",
                  true),
              "preferNativeTransport")
          .add(
              new Refused(
                  "Vert.x takes one tracer, and Weft's counts the requests that a stop waits for; trace with a Java agent in 'jvmOptions'",
                  false),
              "tracingOptions")
          .build();

  private VertxKeys() {}

  private static final class Builder {
    private final Map<String, Type> types = new TreeMap<>();

    Builder add(Type type, String names) {
      Stream.of(names.split(" ")).forEach(name -> types.put(name, type));
      return this;
    }

    Keys build() {
      return new Keys(Collections.unmodifiableMap(types));
    }
  }
}

package io.weft.it.support;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Hadoop YARN from its published jars, with one node, tuned for short jobs on a small machine. */
public final class RealYarn implements AutoCloseable {
  public static final String NAME = "tuned YARN";

  /** The folder of its configuration, which is where {@code weft yarn env} writes too. */
  public static final String CONF = "home/hadoop";

  private static final Duration PATIENCE = Duration.ofMinutes(10);
  private static final String SERVERS = "org.apache.hadoop.yarn.server.";

  /** As Weft's daemons have it. A heap that starts at the JDK's default fills with garbage. */
  private static final String SMALL_HEAP = "-Xms16m";

  private static final String SITE =
      """
      yarn.resourcemanager.hostname=127.0.0.1
      yarn.resourcemanager.nodemanagers.heartbeat-interval-ms=50
      yarn.resourcemanager.connect.retry-interval.ms=20
      yarn.client.application-client-protocol.poll-interval-ms=20
      yarn.scheduler.minimum-allocation-mb=256
      yarn.nodemanager.hostname=127.0.0.1
      yarn.nodemanager.resource.memory-mb=8192
      yarn.nodemanager.resource.cpu-vcores=8
      yarn.nodemanager.vmem-check-enabled=false
      yarn.nodemanager.disk-health-checker.enable=false
      yarn.nodemanager.log-dirs=${hadoop.tmp.dir}/logs
      ipc.client.connect.max.retries=0
      """;

  /** One heartbeat fills a node. Asynchronous scheduling would spin on an idle cluster. */
  private static final String QUEUES =
      """
      yarn.scheduler.capacity.maximum-am-resource-percent=1
      yarn.scheduler.capacity.node-locality-delay=-1
      yarn.scheduler.capacity.schedule-asynchronously.enable=false
      yarn.scheduler.capacity.per-node-heartbeat.maximum-container-assignments=-1
      yarn.scheduler.capacity.per-node-heartbeat.maximum-offswitch-assignments=1000
      """;

  private static final String ONE_QUEUE =
      """
      yarn.scheduler.capacity.root.queues=default
      yarn.scheduler.capacity.root.default.capacity=100
      """;

  private static final String SHUFFLE =
      """
      yarn.nodemanager.aux-services=mapreduce_shuffle
      yarn.nodemanager.aux-services.mapreduce_shuffle.class=org.apache.hadoop.mapred.ShuffleHandler
      """;

  private static final String STANDBY =
      """
      yarn.resourcemanager.ha.enabled=true
      yarn.resourcemanager.ha.rm-ids=rm0,rm1
      yarn.resourcemanager.hostname.rm0=127.0.0.1
      yarn.resourcemanager.hostname.rm1=127.0.0.2
      yarn.resourcemanager.cluster-id=peer
      yarn.resourcemanager.recovery.enabled=true
      yarn.resourcemanager.store.class=org.apache.hadoop.yarn.server.resourcemanager.recovery.ZKRMStateStore
      yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms=0
      yarn.resourcemanager.zk-address=127.0.0.1:2181
      yarn.resourcemanager.zk-timeout-ms=2000
      hadoop.zk.address=127.0.0.1:2181
      hadoop.zk.timeout-ms=2000
      yarn.client.failover-sleep-base-ms=20
      yarn.client.failover-sleep-max-ms=40
      yarn.client.failover-max-attempts=3000
      """;

  /** A short tick, since a session ends only on one. */
  private static final String ZOOKEEPER =
      """
      clientPortAddress=127.0.0.1
      clientPort=2181
      admin.enableServer=false
      tickTime=100
      dataDir=zookeeper
      """;

  private static final String LOGGING =
      """
      log4j.rootLogger=WARN,err
      log4j.appender.err=org.apache.log4j.ConsoleAppender
      log4j.appender.err.target=System.err
      log4j.appender.err.layout=org.apache.log4j.TTCCLayout
      log4j.logger.org.apache.hadoop.yarn.server.nodemanager.NodeStatusUpdaterImpl=INFO
      """;

  private final Framework hadoop = Framework.of("it-tests", "yarn");
  private final Running[] managers = new Running[2];
  private final Island island;
  private final Weft user;

  /** Writes its configuration, and starts nothing. */
  public RealYarn(Island island) {
    this.island = island;
    user = island.weft;
    user.env.put("JAVA_HOME", System.getProperty("java.home"));
    user.env.put("HADOOP_CONF_DIR", user.path(CONF).toString());
    user.write(CONF + "/log4j.properties", LOGGING);
    write("core-site", "hadoop.tmp.dir=" + user.path("hadoop"));
    write("capacity-scheduler", QUEUES + ONE_QUEUE);
    write(
        "mapred-site",
        """
        mapreduce.framework.name=yarn
        mapreduce.jobhistory.address=
        mapreduce.application.classpath=%s/*
        """
            .formatted(hadoop.jars()));
    write("yarn-site", SITE);
  }

  /** Starts both daemons at once, and waits until the node has registered. */
  public void start() {
    startManager(0);
    startNode();
  }

  public void startWithShuffle() {
    write("yarn-site", SITE + SHUFFLE);
    start();
  }

  public void startWithStandby() {
    write("yarn-site", SITE + STANDBY);
    user.write("zoo.cfg", ZOOKEEPER);
    java("org.apache.zookeeper.server.ZooKeeperServerMain", "zoo.cfg");
    startManager(1);
    start();
  }

  /**
   * Runs a client process, and returns the milliseconds of each of its jobs of one {@code true}.
   */
  public double[] runTrue(int jobs, boolean masterInClient) {
    return numbersFrom(java("TrueClient", "" + jobs, masterInClient ? "unmanaged" : "managed"));
  }

  /** Kills the active ResourceManager, times the takeover, and starts it again. */
  public double takeoverMillis() {
    double[] millis =
        numbersFrom(
            java("Takeover", "" + managers[0].process().pid(), "" + managers[1].process().pid()));
    int[] killed =
        IntStream.of(0, 1).filter(number -> !managers[number].process().isAlive()).toArray();
    assertThat(killed).hasSize(1);
    startManager(killed[0]);
    return millis[0];
  }

  /**
   * Runs a scheduler with the compiler, collector and heap that suit throughput. Returns the
   * placements a second of each round, and then the bytes of heap for a container of the last.
   */
  public double[] place(String scheduler, List<String> rounds) {
    write("capacity-scheduler", QUEUES);
    List<String> arguments =
        new ArrayList<>(
            List.of(
                "-XX:TieredStopAtLevel=4",
                "-XX:+UseParallelGC",
                "-Xms3g",
                "Placements",
                scheduler));
    arguments.addAll(rounds);
    Running program = island.java(classPath(), arguments.toArray(String[]::new));
    double[] numbers = numbersFrom(program);
    assertThat(program.err().lines().count()).as("logging slows %s", program).isLessThan(1000);
    return numbers;
  }

  @Override
  public void close() {
    island.crash();
  }

  private void startManager(int number) {
    managers[number] =
        java(
            SMALL_HEAP,
            SERVERS + "resourcemanager.ResourceManager",
            "-Dyarn.resourcemanager.ha.id=rm" + number);
  }

  private void startNode() {
    Running node = java(SMALL_HEAP, SERVERS + "nodemanager.NodeManager");
    Eventually.holds(
        () ->
            assertThat(node.err().contains("Registered with ResourceManager"))
                .as("%s%n%s", node, managers[0])
                .isTrue());
  }

  private Running java(String... arguments) {
    return island.java(
        classPath(),
        Stream.concat(
                Stream.of("-XX:+UseSerialGC", "--add-opens=java.base/java.lang=ALL-UNNAMED"),
                Stream.of(arguments))
            .toArray(String[]::new));
  }

  private static double[] numbersFrom(Running program) {
    return program
        .finish(PATIENCE)
        .exitsWith(0)
        .out()
        .lines()
        .mapToDouble(Double::parseDouble)
        .toArray();
  }

  private String classPath() {
    return user.path(CONF) + ":" + hadoop.programs() + ":" + hadoop.jars() + "/*";
  }

  private void write(String file, String properties) {
    user.write(
        CONF + "/" + file + ".xml",
        properties
            .lines()
            .map(
                line ->
                    "<property><name>"
                        + line.replaceFirst("=", "</name><value>")
                        + "</value></property>")
            .collect(joining("\n", "<configuration>\n", "\n</configuration>\n")));
  }
}

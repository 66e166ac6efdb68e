package io.weft.it.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.vertx.core.Vertx;
import io.weft.nm.NodeManagerSettings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Three votes and some nodes, from {@code weft init}. On loopback it has no TLS. With hosts, each
 * daemon has its own, from 1 on, and the user is on host 0.
 */
public final class ReplicatedCluster implements AutoCloseable {
  private final Map<String, Running> running = new ConcurrentHashMap<>();
  private final Map<String, Api> apis = new TreeMap<>();
  private final List<String> daemons = new ArrayList<>();
  private final Vertx vertx = Vertx.vertx();
  private final Weft weft;
  private final Hosts hosts;

  public ReplicatedCluster(Weft weft, Hosts hosts, String third, int nodes, String settings) {
    this(weft, hosts, third, nodes, settings, "");
  }

  /**
   * @param hosts or null for loopback
   * @param third {@code rm3} or {@code witness}
   * @param settings for every ResourceManager
   * @param nodeSettings whole lines, for every node
   */
  public ReplicatedCluster(
      Weft weft, Hosts hosts, String third, int nodes, String settings, String nodeSettings) {
    this.weft = weft;
    this.hosts = hosts;
    daemons.addAll(List.of("rm1", "rm2", third));
    IntStream.rangeClosed(1, nodes).forEach(number -> daemons.add("node" + number));
    int port = hosts == null ? Ports.freeRange(23) : 7700;
    weft.run(
        "init",
        "--cluster",
        "test-" + UUID.randomUUID().toString().substring(0, 8),
        "--port",
        "" + port,
        "--host",
        address("rm1") + "," + address("rm2"),
        third.equals("witness") ? "--witness" : "--host",
        address(third));
    String node = read("home/nm.yaml");
    for (String name : daemons) {
      String file =
          isNode(name)
              ? node.replace("dataDir: nm", "dataDir: " + name)
                  + "id: "
                  + name
                  + "\ncpus: 4\n"
                  + nodeSettings
                  + Weft.AS_TESTER
              : read(config(name)) + settings + "\n";
      weft.write(config(name), hosts == null ? file.replace("tls: true", "tls: false") : file);
    }
    nodes().forEach(name -> weft.stopContainersAfterwards(weft.path("home/" + name)));
    daemons.forEach(this::start);
    List<String> urls = managers().stream().map(name -> running.get(name).awaitReady()).toList();
    nodes().forEach(name -> running.get(name).awaitReady());
    String token = read("home/rm1/admin.token").strip();
    if (hosts == null) {
      weft.write("home/client.yaml", "url: " + String.join(",", urls) + "\ntoken: " + token);
    } else {
      weft.prefix.addAll(hosts.on(0));
      hosts
          .exec(
              0,
              Path.of(System.getProperty("java.home"), "bin/java").toString(),
              "-XX:TieredStopAtLevel=1",
              "-cp",
              System.getProperty("java.class.path"),
              Tunnel.class.getName(),
              "home/ca.pem",
              address("rm1"),
              address("rm2"),
              address(third))
          .awaitReady();
    }
    managers()
        .forEach(
            name ->
                apis.put(
                    name,
                    new Api(
                        hosts == null
                            ? urls.get(daemons.indexOf(name))
                            : Tunnel.to(vertx, weft.path(address(name))),
                        token)));
    awaitWhole();
  }

  public List<String> daemons() {
    return List.copyOf(daemons);
  }

  public List<String> managers() {
    return daemons.subList(0, 3);
  }

  public List<String> nodes() {
    return daemons.subList(3, daemons.size());
  }

  public List<String> managersBut(String name) {
    return managers().stream().filter(other -> !other.equals(name)).toList();
  }

  public Api api(String manager) {
    return apis.get(manager);
  }

  public Running process(String name) {
    return running.get(name);
  }

  public String config(String name) {
    return "home/" + name + ".yaml";
  }

  /** What a node needs to join on loopback. */
  public NodeManagerSettings nodeSettings() {
    return NodeManagerSettings.read(
        weft.write(config("stand-in"), read("home/nm.yaml").replace("tls: true", "tls: false")));
  }

  public Running start(String name) {
    Running daemon =
        weft.startBehind(
            hosts == null ? List.of() : hosts.on(host(name)),
            "start",
            isNode(name) ? "nm" : name.replaceAll("\\d", ""),
            "--config",
            config(name));
    running.put(name, daemon);
    return daemon;
  }

  public void crash(List<String> names) {
    names.forEach(name -> running.get(name).process().destroyForcibly());
    names.forEach(name -> running.get(name).finish());
  }

  /** Sends them all SIGTERM, and waits until they have exited. */
  public void stop(List<String> names) {
    names.forEach(name -> running.get(name).signal("TERM"));
    names.forEach(name -> running.get(name).finish());
  }

  /** Cuts these off from all other daemons, but not from the user, until the result is run. */
  public Runnable split(List<String> side) {
    return hosts.split(
        side.stream().map(this::host).toList(),
        daemons.stream().filter(name -> !side.contains(name)).map(this::host).toList());
  }

  /** Waits until all three see each other and agree, and returns the active one. */
  public String awaitWhole() {
    return awaitActive(managers());
  }

  /**
   * Waits until these have votes, have caught up and agree that one of them is active, and returns
   * that.
   */
  public String awaitActive(List<String> among) {
    Set<String> active = new HashSet<>();
    Eventually.holds(
        () -> {
          active.clear();
          for (String name : among) {
            JsonNode report = api(name).get("/cluster");
            List<JsonNode> members =
                Api.items(report.get("resourceManagers")).stream()
                    .filter(each -> among.contains(each.get("id").asText()))
                    .toList();
            assertThat(Api.field(members, "role"))
                .as("%s", report)
                .hasSameSizeAs(among)
                .contains("active")
                .doesNotContain("down");
            assertThat(members)
                .as("%s", report)
                .allMatch(each -> each.get("lag").isNumber() && each.get("lag").asLong() < 10);
            active.add(
                members.get(Api.field(members, "role").indexOf("active")).get("id").asText());
          }
          assertThat(active).hasSize(1);
        });
    return active.iterator().next();
  }

  /** Waits until some ResourceManager is active, and returns it. */
  public String anyActive() {
    List<String> active = new ArrayList<>();
    Iterator<String> asked = Stream.generate(this::managers).flatMap(List::stream).iterator();
    Eventually.holds(
        () -> {
          Api.items(api(asked.next()).get("/cluster").get("resourceManagers")).stream()
              .filter(each -> each.get("role").asText().equals("active"))
              .forEach(each -> active.add(each.get("id").asText()));
          assertThat(active).isNotEmpty();
        });
    return active.get(0);
  }

  public void awaitHealthyNodes(String manager) {
    Eventually.holds(
        () ->
            assertThat(Api.field(Api.items(api(manager).get("/nodes")), "state"))
                .containsOnly("HEALTHY"));
  }

  @Override
  public void close() {
    running.values().forEach(daemon -> daemon.process().destroyForcibly());
    running.values().forEach(Running::finish);
    vertx.close().await();
  }

  private int host(String name) {
    return daemons.indexOf(name) + 1;
  }

  public String address(String name) {
    return hosts == null ? "127.0.0.1" : Hosts.address(host(name));
  }

  private static boolean isNode(String name) {
    return name.startsWith("node");
  }

  public String read(String file) {
    try {
      return Files.readString(weft.path(file));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

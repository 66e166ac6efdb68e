package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.vertx.core.Vertx;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Hosts;
import io.weft.it.support.Needs;
import io.weft.it.support.Page;
import io.weft.it.support.Running;
import io.weft.it.support.Tunnel;
import io.weft.it.support.Weft;
import io.weft.it.verticles.Echo;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/**
 * Three hosts that are set up by the commands in {@code docs/cluster.md}, with two users on them.
 * Each host has its own network, name, /etc, /opt and /var/lib. A fourth on the same network is no
 * part of the cluster.
 */
@Tag("faults")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ManualIT {
  private static final List<Integer> MEMBERS = List.of(1, 2, 3);
  private static final int OUTSIDER = 0;

  /** The routes that do not answer another user with 403. */
  private static final Set<String> OPEN_TO_ALL =
      Set.of(
          "GET /metrics 200",
          "GET /openapi.yaml 200",
          "GET /ping 200",
          "POST /links 200",
          "GET /cluster 200",
          "GET /events 200",
          "GET /queues 200",
          "GET /nodes 200",
          "GET /apps 200",
          "GET /usage 200",
          "GET /storage 200",
          "GET /prometheus/targets 200",
          "GET /schedules 200",
          "GET /schedules/{schedule} 404",
          "DELETE /schedules/{schedule} 404",
          "GET /schedules/{schedule}/spec 404",
          "POST /schedules/{schedule}/run 404",
          "POST /schedules/{schedule}/pause 404",
          "POST /schedules/{schedule}/resume 404",
          "GET /volumes 200",
          "DELETE /volumes/{volume} 404",
          "GET /tokens 200",
          "GET /secrets 200",
          "PUT /secrets/{name} 400",
          "DELETE /secrets/{name} 404",
          "POST /apps 400",
          "POST /apps/dry-run 400",
          "POST /yarn/env 404",
          "GET /uploads/{sha256} 404",
          "PUT /uploads/{sha256} 400");

  private final Weft weft = new Weft();
  private final Map<Integer, Long> holders = new TreeMap<>();
  private final Map<String, String> tokens = new TreeMap<>();
  private final Vertx vertx = Vertx.vertx();
  private Hosts hosts;
  private String url;

  @BeforeAll
  void followTheManual() throws IOException {
    Stream.of("nft", "useradd", "curl", "openssl").forEach(Needs::program);
    hosts = new Hosts(weft, 4);
    List<String> steps =
        Page.at("docs/cluster.md").section("Three hosts that users share").blocks().stream()
            .map(
                block ->
                    block
                        .code()
                        .replace("10.0.0.1", "10.77.0.2")
                        .replace("10.0.0.2", "10.77.0.3")
                        .replace("10.0.0.3", "10.77.0.4"))
            .toList();
    MEMBERS.forEach(this::boot);
    on(1, steps.get(0)).exitsWith(0);
    // The one change: certificates that are renewed while the test runs.
    on(1, "echo '  certificateLife: 30s' | tee -a cluster/rm?.yaml cluster/nm.yaml").exitsWith(0);
    MEMBERS.stream()
        .map(host -> on(host, "N=" + host + "\n" + steps.get(1)))
        .toList()
        .forEach(step -> step.exitsWith(0));
    Eventually.holds(
        () ->
            assertThat(on(1, "WEFT_HOME=cluster weft nodes").finish().out())
                .contains("host1", "host2", "host3"));
    List<String> printed = on(1, steps.get(2)).exitsWith(0).out().lines().toList();
    tokens.put("alice", printed.get(printed.size() - 2));
    tokens.put("bob", printed.get(printed.size() - 1));
    hosts
        .exec(
            OUTSIDER,
            Path.of(System.getProperty("java.home"), "bin/java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-cp",
            System.getProperty("java.class.path"),
            Tunnel.class.getName(),
            "cluster/ca.pem",
            Hosts.address(1))
        .awaitReady();
    url = Tunnel.to(vertx, weft.path(Hosts.address(1)));
    weft.prefix.addAll(hosts.on(OUTSIDER));
    weft.env.put("WEFT_URL", "https://" + Hosts.address(2) + ":7700");
  }

  @AfterAll
  void stop() throws IOException {
    try {
      tokens.values().forEach(token -> new Api(url, token).killOwn());
    } finally {
      holders.keySet().stream()
          .map(host -> on(host, "systemctl stop"))
          .toList()
          .forEach(Running::finish);
      vertx.close().await();
      weft.close();
    }
  }

  @Test
  void eachUsersContainersRunAsThemAndReachNothingOfTheOthersOrTheNodes() {
    as("alice");
    String waiter =
        weft.run(
                "run",
                "--detach",
                "--prefer-node",
                "host1",
                "--secret",
                "PIN=hush",
                "--",
                "sh",
                "-c",
                "echo hush >secret; id -un; pwd; echo up >/dev/stderr; exec sleep 600")
            .strip();
    Eventually.holds(
        () -> assertThat(weft.run("logs", waiter)).startsWith("alice\n/var/lib/weft/nm/work/"));
    String theirs = weft.run("logs", waiter).lines().toList().get(1);
    String pid = new Api(url, tokens.get("alice")).tasks(waiter).get(0).get("pid").asText();

    as("bob");
    weft.write(
        "probe.sh",
        """
        test "$(id -u)" -gt 100000 || echo has no uid of its own
        for file in /etc/weft/nm.yaml /etc/weft/rm.yaml /var/lib/weft/rm1/journal /var/lib/weft/nm/node.json "$1/secret" /proc/$2/environ; do
          cat "$file" >/dev/null 2>&1 && echo reads "$file"
        done
        for folder in logs cache containers; do ls /var/lib/weft/nm/$folder >/dev/null 2>&1 && echo lists $folder; done
        ls -A /var/lib/weft/nm/work 2>/dev/null | grep -vx "$WEFT_CONTAINER_ID"
        kill -0 "$2" 2>/dev/null && echo signals the other
        for file in $(find /sys/fs/cgroup -name cgroup.procs -writable 2>/dev/null); do echo may enter "$file"; done
        grep -q 'NoNewPrivs:.1' /proc/self/status || echo may gain rights
        echo probed on "$WEFT_NODE"
        """);
    assertThat(
            weft.run(
                "run",
                "--prefer-node",
                "host1",
                "--file",
                "probe.sh",
                "--",
                "sh",
                "probe.sh",
                theirs,
                pid))
        .isEqualTo("probed on host1\n");
    weft.start("run", "--file", "file:/etc/weft/nm.yaml", "--", "cat", "nm.yaml")
        .refuses(126, "no plain file that bob may read");
    weft.start("run", "--output", "out", "--", "ln", "-s", "/etc/weft", "out")
        .refuses(1, "out is a link");
    assertThat(on(1, "ls /etc/weft").exitsWith(0).out()).contains("nm.yaml");
    assertThat(on(1, "WEFT_HOME=cluster weft run -- id -u").exitsWith(0).out())
        .matches("\\d{10}\n");
    assertThat(on(1, "WEFT_HOME=cluster weft usage --by user").exitsWith(0).out())
        .contains("alice", "bob");
  }

  @Test
  void eachUsersServiceAnswersThemAloneAndOutlivesTheDaemonsCertificates() {
    for (String user : tokens.keySet()) {
      as(user);
      weft.deploy("echo-" + user, Echo.class, "--instances 2").exitsWith(0);
    }
    Api bob = new Api(url, tokens.get("bob"));
    List<String> pids = Api.field(bob.tasks("echo-bob"), "pid");
    String first = certificate();
    Eventually.holds(() -> assertThat(certificate()).isNotEqualTo(first));

    assertThat(weft.run("bus", "request", "echo-bob", "echo", "hello")).isEqualTo("hello\n");
    assertThat(weft.run("stack", "echo-bob", bob.tasks("echo-bob").get(0).get("id").asText()))
        .contains("vert.x-eventloop");
    weft.start("bus", "request", "echo-alice", "echo", "hello").refuses(1, "belongs to alice");
    assertThat(Api.field(bob.tasks("echo-bob"), "pid")).isEqualTo(pids);
  }

  @Test
  void theDoctorFindsNoFault() {
    assertThat(on(2, "WEFT_HOME=cluster weft doctor").exitsWith(0).out())
        .contains(
            "6 of 6 daemons answer",
            "all are within 2s",
            "WARN  certificates",
            "run as their submitters");
  }

  @Test
  void noRouteAnswersWithoutATokenAndNoneGivesAnotherUserMoreThanLists() throws IOException {
    Api alice = new Api(url, tokens.get("alice"));
    String app =
        alice.awaitEnd(
            alice.submit(
                "tasks: {a: {command: [sh, -c, 'echo hush | tee out'], outputs: [out], env: {A: hush}}}"),
            "SUCCEEDED");
    Map<String, String> names = pathParameters(alice, app);
    Map<String, String> bodies =
        Map.of(
            "move",
            "queue: a",
            "priority",
            "priority: 1",
            "extend",
            "by: 1h",
            "scale",
            "instances: 1");
    Set<String> open = new TreeSet<>();
    for (Map.Entry<String, JsonNode> path :
        new YAMLMapper()
            .readTree(alice.send("GET", "/openapi.yaml", "").body())
            .get("paths")
            .properties()) {
      String target =
          StringUtils.replaceEach(
              path.getKey(),
              names.keySet().toArray(String[]::new),
              names.values().toArray(String[]::new));
      for (String method :
          Stream.of("GET", "POST", "PUT", "DELETE")
              .filter(
                  each ->
                      path.getValue().has(each.toLowerCase(Locale.ROOT))
                          && !target.matches("/health|/ready"))
              .toList()) {
        String route =
            (target.startsWith("/api/v1")
                    ? target.substring("/api/v1".length())
                    : "/../.." + target)
                + "?address=a";
        String body = bodies.getOrDefault(target.substring(target.lastIndexOf('/') + 1), "");
        assertThat(new Api(url, "").send(method, route, body).statusCode())
            .as(route)
            .isEqualTo(401);
        HttpResponse<String> reply = new Api(url, tokens.get("bob")).send(method, route, body);
        assertThat(reply.body()).as(route).doesNotContain("hush");
        if (reply.statusCode() != 403) {
          open.add(method + " " + path.getKey().replace("/api/v1", "") + " " + reply.statusCode());
        }
      }
    }
    assertThat(open).isEqualTo(OPEN_TO_ALL);
    assertThat(on(1, "WEFT_HOME=cluster weft audit --user bob").exitsWith(0).out())
        .containsPattern("bob +10.77.0.1 +403 +POST /api/v1/apps/" + app + "/kill");
  }

  private static Map<String, String> pathParameters(Api alice, String app) {
    return Map.of(
        "{app}",
        app,
        "{node}",
        "host1",
        "{id}",
        "rm3",
        "{volume}",
        "shop.db.0.data",
        "{schedule}",
        "nightly",
        "{name}",
        "password",
        "{task}",
        "task",
        "{stream}",
        "stdout",
        "{container}",
        alice.tasks(app).get(0).get("id").asText(),
        "{sha256}",
        alice.get("/apps/" + app + "/outputs").at("/0/sha256").asText());
  }

  private void boot(int host) {
    Running holder =
        hosts.exec(
            host,
            "unshare",
            "--mount",
            "--uts",
            "sh",
            Weft.PROJECT.resolve("it-tests/src/test/hosts/boot.sh").toString(),
            "host" + host,
            Weft.DISTRIBUTION.toString());
    holder.awaitReady();
    holders.put(host, holder.process().pid());
  }

  /** All hosts share the working directory, in place of a copy. */
  private Running on(int host, String script) {
    return weft.exec(
        "nsenter",
        "--target",
        "" + holders.get(host),
        "--net",
        "--mount",
        "--uts",
        "--wd",
        "env",
        "-u",
        "WEFT_URL",
        "-u",
        "WEFT_TOKEN",
        "PATH=/opt/stand-ins:/opt/weft/bin:" + System.getenv("PATH"),
        "sh",
        "-ec",
        script);
  }

  private void as(String user) {
    weft.env.put("WEFT_TOKEN", tokens.get(user));
  }

  private String certificate() {
    return hosts
        .exec(
            OUTSIDER,
            "sh",
            "-c",
            "openssl s_client -connect $0:7700 </dev/null | openssl x509 -noout -serial",
            Hosts.address(1))
        .exitsWith(0)
        .out();
  }
}

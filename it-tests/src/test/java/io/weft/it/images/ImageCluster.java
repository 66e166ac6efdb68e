package io.weft.it.images;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.vertx.core.json.Json;
import io.weft.it.support.Api;
import io.weft.it.support.HandMadeCluster;
import io.weft.it.support.Nobody;
import io.weft.it.support.Processes;
import io.weft.it.support.Registry;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.nio.file.Files;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * A registry with the images {@code busybox}, {@code configured} and {@code debian}, a cluster with
 * a node of each kind, and the user who types the commands.
 */
final class ImageCluster {
  /** The stored secret with the registry's password. */
  static final String SECRET = "registry";

  /** A node, which has its id as a label too. */
  enum Node {
    ROOT,
    UNPRIVILEGED;

    String id() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  final Weft weft;
  final Registry registry;

  private final HandMadeCluster cluster;
  private final Map<Node, Running> nodes = new EnumMap<>(Node.class);
  private Api user;

  ImageCluster(Weft weft) throws IOException {
    this.weft = weft;
    registry = new Registry(weft);
    cluster = new HandMadeCluster(weft, "");
    Files.createDirectory(weft.path(Node.UNPRIVILEGED.id()));
    Files.copy(weft.path("rm/cluster.key"), weft.path("node.key"));
    Nobody.give(weft, Node.UNPRIVILEGED.id(), "node.key");
    Stream.of(Node.values()).forEach(this::start);
    Stream.of("busybox", "configured", "debian").forEach(image -> registry.push(image, image));
    nodes.values().forEach(Running::awaitReady);
  }

  /** The API as the user who is signed in. */
  Api api() {
    return user;
  }

  Api admin() {
    return cluster.api();
  }

  /** From now on, the commands are this user's. */
  void signIn(String name) {
    user = admin().as(name);
    weft.env.putAll(Map.of("WEFT_URL", user.url(), "WEFT_TOKEN", user.token()));
  }

  void storePassword(String password) {
    assertThat(user.send("PUT", "/secrets/" + SECRET, password).statusCode()).isBetween(200, 204);
  }

  /** A spec's key for an image in the registry, with the login and these further keys. */
  String image(String name, String... keys) {
    return "image: {name: '%s', user: %s, password: {secret: %s}, %s}"
        .formatted(registry.reference(name), Registry.USER, SECRET, String.join(", ", keys));
  }

  /** A spec's mapping for a group or a service on a node. */
  static String on(Node node, String... keys) {
    return "{placement: {labels: [%s]}, cpus: 0.1, %s}"
        .formatted(node.id(), String.join(", ", keys));
  }

  /** A spec's key for a shell's script, of which each command must succeed. */
  static String script(String text) {
    return "command: [sh, -ec, " + Json.encode(text) + "]";
  }

  Running submit(String spec, String... options) {
    weft.write("spec.yaml", spec);
    return weft.start(
        Stream.concat(Stream.of("submit", "spec.yaml"), Stream.of(options)).toArray(String[]::new));
  }

  /** Runs a job that must succeed, and returns the output of each group's last task. */
  Map<String, String> run(String spec) {
    Running job = submit(spec, "--wait").finish();
    assertThat(job.process().exitValue())
        .as(() -> job + "\n" + weft.start("logs", "last").finish())
        .isZero();
    Map<String, String> outputs = new TreeMap<>();
    user.tasks("last").forEach(task -> outputs.put(task.at("/task/name").asText(), outputOf(task)));
    return outputs;
  }

  /** Runs one task with these keys, which must succeed, and returns its output. */
  String runTask(Node node, String... keys) {
    return run("tasks: {only: " + on(node, keys) + "}").get("only");
  }

  /** Runs one task with these keys, which must fail. Returns its only container. */
  JsonNode failTask(Node node, String... keys) {
    Running job = submit("tasks: {only: " + on(node, keys) + "}", "--wait").finish();
    assertThat(job.process().exitValue()).as("%s", job).isNotIn(0, 2);
    assertThat(user.tasks("last")).hasSize(1);
    JsonNode task = user.tasks("last").get(0);
    assertThat(job.err()).contains(task.get("message").asText());
    return task;
  }

  /** What a container of the user's newest app has printed so far. */
  String outputOf(JsonNode container) {
    String log = "/apps/last/containers/" + container.get("id").asText() + "/logs/stdout";
    return user.send("GET", log, "").body();
  }

  /** Kills a NodeManager, and starts it again. */
  void restart(Node node) {
    Processes.crash(nodes.get(node).process().pid());
    start(node).awaitReady();
  }

  private Running start(Node node) {
    String settings = "cpus: 4\nlabels: [" + node.id() + "]\nusers: {runAs: submitter}";
    nodes.put(
        node,
        node == Node.ROOT
            ? cluster.startNode(node.id(), settings)
            : Nobody.starts(weft, () -> cluster.startNode(node.id(), "node.key", settings)));
    return nodes.get(node);
  }
}

package io.weft.it.images;

import static io.weft.it.images.ImageCluster.on;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.it.images.ImageCluster.Node;
import io.weft.it.support.Eventually;
import io.weft.it.support.PlainTextScan;
import io.weft.it.support.Registry;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** How a node gets an image from a registry that demands a password. */
abstract class ImagePulls {
  private static final int CONTAINERS = 8;
  private static final String TRUE = "command: ['true']";

  private final ImageCluster cluster;
  private final Registry registry;
  private final Weft weft;

  ImagePulls(ImageCluster cluster) {
    this.cluster = cluster;
    registry = cluster.registry;
    weft = cluster.weft;
  }

  /**
   * The user is new, so the node has nothing of theirs. The registry stalls until all tasks wait.
   */
  @OnEachNode
  void oneDownloadServesManyContainers(Node node) {
    String repository = "crowd-" + node.id();
    registry.push("busybox", repository);
    cluster.signIn("carl");
    cluster.storePassword(registry.password());
    String spec =
        "tasks: {t: %s}"
            .formatted(on(node, cluster.image(repository), TRUE, "count: " + CONTAINERS));

    registry.server().signal("STOP");
    try {
      cluster.submit(spec).exitsWith(0);
      Eventually.holds(() -> assertThat(weft.run("why", "last")).contains("pull", repository));
      assertThat(weft.run("status", "last")).contains("pull");
      assertThat(
              Eventually.gives(this::commandLines, lines -> assertThat(lines).contains(repository)))
          .doesNotContain(registry.password());
    } finally {
      registry.server().signal("CONT");
    }
    cluster.api().awaitEnd("last", "SUCCEEDED");
    cluster.run(spec);

    // The image has a configuration and one layer.
    assertThat(registry.downloadsFrom(repository)).hasSize(2).doesNotHaveDuplicates();
  }

  @OnEachNode
  void aWrongPasswordAndAMissingImageFailWithTheirCauses(Node node) {
    assertRefused(
        cluster.failTask(node, cluster.image("busybox:absent"), TRUE), "absent", "no such");

    cluster.storePassword("not-the-password");

    assertRefused(cluster.failTask(node, cluster.image("busybox"), TRUE), "busybox", "password");
  }

  @OnEachNode
  void aCachedImageIsNotGivenToAUserWhoCouldNotPullIt(Node node) {
    String byTag = "private:" + node.id();
    String byDigest = "private@" + registry.push("busybox", byTag);
    cluster.run(
        "tasks: {tag: %s, digest: %s}"
            .formatted(
                on(node, cluster.image(byTag), TRUE), on(node, cluster.image(byDigest), TRUE)));
    cluster.signIn("bob");
    cluster.storePassword("a-guess");
    List<String> groups = new ArrayList<>();
    for (String name : List.of(byTag, byDigest)) {
      for (String image :
          List.of(cluster.image(name), "image: '" + registry.reference(name) + "'")) {
        groups.add("try" + groups.size() + ": " + on(node, image, TRUE));
      }
    }

    String app = cluster.api().submit("tasks: {" + String.join(", ", groups) + "}");

    assertThat(cluster.api().tasks(cluster.api().awaitEnd(app, "FAILED")))
        .hasSize(groups.size())
        .allSatisfy(task -> assertRefused(task, "private", "password"));
  }

  /** The outputs of all commands and daemons so far are files in the test's folder too. */
  @Test
  void thePasswordIsInNoOutputAndNoFileButTheUsersOwn() {
    weft.write("password", registry.password() + "\n");
    String image =
        "image: {name: '%s', user: %s, password: {file: password}}"
            .formatted(registry.reference("busybox"), Registry.USER);
    cluster.signIn("dora");

    Map<String, String> outputs =
        cluster.run(
            "tasks: {one: %s, other: %s}"
                .formatted(
                    on(Node.ROOT, image, "command: [env]"),
                    on(Node.UNPRIVILEGED, image, "command: [env]")));
    assertThat(outputs.values()).allMatch(variables -> variables.contains("WEFT_APP_ID"));
    assertThat(weft.run("spec", "last")).contains("<hidden>");
    weft.run("status", "last", "--json");
    for (String path : List.of("/apps", "/events", "/audit", "/nodes")) {
      weft.write("replies" + path, cluster.admin().get(path).toString());
    }

    String login = Registry.USER + ":" + registry.password();
    String header = Base64.getEncoder().withoutPadding().encodeToString(login.getBytes(UTF_8));
    Running search =
        weft.exec("grep", "-rlF", "-D", "skip", "-e", registry.password(), "-e", header, ".");
    assertThat(search.finish().out().lines()).containsExactly("./password");
    assertThat(PlainTextScan.filesWith(registry.password(), weft.path("rm"))).isEmpty();
  }

  /** Of the processes that the nodes have started. */
  private String commandLines() {
    return ProcessHandle.current()
        .descendants()
        .flatMap(process -> process.info().commandLine().stream())
        .collect(Collectors.joining("\n"));
  }

  private static void assertRefused(JsonNode container, String... words) {
    assertThat(container.get("cause").asText()).as("%s", container).isEqualTo("launch-failed");
    assertThat(container.get("message").asText()).contains(words);
  }
}

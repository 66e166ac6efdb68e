package io.weft.it.images;

import static io.weft.it.images.ImageCluster.on;
import static io.weft.it.images.ImageCluster.script;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.it.images.ImageCluster.Node;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.PseudoTerminal;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** What a container finds in its image, and what works there as it does without one. */
abstract class ImageContainers {
  private final ImageCluster cluster;
  private final Weft weft;

  ImageContainers(ImageCluster cluster) {
    this.cluster = cluster;
    weft = cluster.weft;
  }

  @OnEachNode
  void theImagesSettingsHoldUnlessTheSpecReplacesThem(Node node) {
    String image = cluster.image("configured");
    String spec =
        """
        tasks:
          own: %s
          command: %s
          entrypoint: %s
          workdir: %s
          user: %s
          bare: %s
        """
            .formatted(
                on(node, image),
                on(node, image, "command: [my, '${WEFT_INDEX}']", "env: {COLOUR: blue}"),
                on(node, cluster.image("configured", "entrypoint: [echo, alone]")),
                on(node, cluster.image("configured", "workdir: /bin")),
                on(node, cluster.image("configured", "entrypoint: []"), "command: [id, -u]"),
                on(node, cluster.image("busybox"), script("echo $PWD $PATH")));

    Map<String, String> outputs = cluster.run(spec);

    assertThat(outputs)
        .containsEntry("own", "own words in /srv/app with red round\n")
        .containsEntry("command", "my 0 in /srv/app with blue round\n")
        .containsEntry("entrypoint", "alone\n")
        .containsEntry("workdir", "own words in /bin with red round\n")
        .containsEntry("bare", "/ /opt/java/bin:/usr/bin:/bin\n");
    assertThat(outputs.get("user")).matches("\\d+\n").isNotIn("0\n", "4321\n");
  }

  @OnEachNode
  void aKillSendsTheImagesStopSignal(Node node) {
    String waits =
        "trap 'echo USR1; exit' USR1; trap 'echo TERM; exit' TERM; echo set; sleep 600 & wait";
    String task = on(node, cluster.image("configured", "entrypoint: []"), script(waits));
    JsonNode container =
        cluster.api().awaitRunning(submitted("tasks: {t: " + task + "}"), 1).get(0);
    Eventually.holds(() -> assertThat(cluster.outputOf(container)).isEqualTo("set\n"));

    cluster.api().killOwn();

    assertThat(cluster.outputOf(container)).isEqualTo("set\nUSR1\n");
  }

  @OnEachNode
  void debiansPythonFindsTheLayersMergedAndLooksUpNames(Node node) throws IOException {
    weft.write(
        "look.py",
        """
        import os, socket
        os.chdir('/layers')
        print(*sorted(os.listdir()), *os.listdir('replaced-folder'))
        print(*(oct(os.stat('mode-' + mode).st_mode)[-3:] for mode in ('400', '640', '755')))
        print(os.path.samefile('linked', 'linked-too'), os.path.exists('/usr/bin/perl'))
        print(socket.gethostbyname(b'localhost'))
        print(open('/etc/resolv.conf').read(), end='')
        """);
    String image = cluster.image("debian");

    Map<String, String> outputs =
        cluster.run(
            "tasks: {own: %s, look: %s}"
                .formatted(
                    on(node, image),
                    on(node, image, "command: [python3, look.py]", "files: [look.py]")));

    assertThat(outputs.get("own")).startsWith("Python 3.");
    assertThat(outputs.get("look"))
        .isEqualTo(
            """
            kept linked linked-too mode-400 mode-640 mode-755 replaced-folder new
            400 640 755
            True False
            127.0.0.1
            """
                + Files.readString(Path.of("/etc/resolv.conf")));
  }

  @OnEachNode
  void filesAndOutputsPassOnButChangesToTheRootDoNot(Node node) {
    weft.write("given", "from " + node + "\n");
    String image = cluster.image("busybox");
    String writes = "mkdir /new; cp given /new/file; rm /bin/vi; cp /new/file made";
    String reads = "test ! -e /new; test -e /bin/vi; tr a-z A-Z <inputs/first/0/made >result";

    cluster.run(
        "tasks: {first: %s, second: %s}"
            .formatted(
                on(node, image, script(writes), "files: [given]", "outputs: [made]"),
                on(node, image, script(reads), "inputs: [first]", "outputs: [result]")));
    weft.run("fetch", "last", "second", "--to", "from-" + node);

    assertThat(weft.path("from-" + node + "/second/0/result")).hasContent("FROM " + node);
  }

  @OnEachNode
  void aTaskEndsAtItsMemoryLimitOrForWantOfItsProgram(Node node) {
    String hog = "command: [python3, -c, 'import time; held = b\"x\" * 2**28; time.sleep(600)']";

    JsonNode killed = cluster.failTask(node, cluster.image("debian"), hog, "memory: 32MiB");
    // The host has this program.
    JsonNode missing = cluster.failTask(node, cluster.image("busybox"), "command: [perl]");

    assertThat(killed.get("cause").asText()).isEqualTo("out-of-memory");
    assertThat(missing.get("cause").asText()).isEqualTo("launch-failed");
    assertThat(missing.get("exitCode").asInt()).isEqualTo(127);
    assertThat(missing.get("message").asText()).contains("perl");
  }

  /** The check passes only where it sees the root that the instance has written to. */
  @OnEachNode
  void aServiceWithAVolumeIsCheckedEnteredAndAdopted(Node node) {
    String name = "store-" + node.id();
    String service =
        on(
            node,
            cluster.image("busybox"),
            script("echo start >>\"$WEFT_VOLUME_DATA/log\"; echo own >/mark; exec sleep 600"),
            "volumes: [data]",
            "check: {command: [test, -e, /mark], every: 100ms}",
            "probation: 0s");
    String app = submitted("name: %s\nservices: {db: %s}".formatted(name, service));
    JsonNode first = awaitReadyBesides(app, "");
    String look = "cat /mark \"$WEFT_VOLUME_DATA/log\"";

    cluster.restart(node);

    assertThat(awaitReadyBesides(app, "").get("pid")).isEqualTo(first.get("pid"));
    assertThat(weft.run("exec", name, "--", "sh", "-c", look)).isEqualTo("own\nstart\n");
    PseudoTerminal.start(weft, "exec", name, "-t", "--", "sh")
        .awaitText("$ ")
        .type("echo $(stty size) $(cat /mark) $(tty); rm /mark; exit 7\n")
        .awaitText("24 80 own /dev/")
        .exitsWith(7);
    awaitReadyBesides(app, first.get("id").asText());
    assertThat(weft.run("exec", name, "--", "sh", "-c", look)).isEqualTo("own\nstart\nstart\n");
  }

  @OnEachNode
  void skopeosArchivesRunInBothFormats(Node node) {
    for (String format : List.of("oci-archive", "docker-archive")) {
      String archive = format + ":" + format + "-" + node.id() + ".tar";
      weft.exec("skopeo", "copy", cluster.registry.build("configured"), archive).exitsWith(0);

      assertThat(weft.run("run", "--label", node.id(), "--image", archive))
          .isEqualTo("own words in /srv/app with red round\n");
    }
  }

  private String submitted(String spec) {
    return cluster.submit(spec).exitsWith(0).out().strip();
  }

  /** Waits for a ready instance that is not the container with this id. */
  private JsonNode awaitReadyBesides(String app, String id) {
    return Eventually.gives(
            () -> cluster.api().ready(app),
            ready ->
                assertThat(Api.field(ready, "id"))
                    .as(() -> cluster.api().get("/apps/" + app).toString())
                    .hasSize(1)
                    .doesNotContain(id))
        .get(0);
  }
}

package io.weft.it.images;

import static io.weft.it.images.ImageCluster.on;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.it.images.ImageCluster.Node;
import io.weft.it.support.Jars;
import io.weft.it.support.Ports;
import io.weft.it.support.Registry;
import io.weft.it.support.Weft;
import io.weft.it.verticles.InImages;
import io.weft.it.verticles.Surroundings;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** A Vert.x app that Jib has built, and Weft's own verticles on that image's Java. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class JavaImages {
  private static final String FIRST = "site:first";

  private final ImageCluster cluster;
  private final Weft weft;
  private final SiteImage site;

  JavaImages(ImageCluster cluster) {
    this.cluster = cluster;
    weft = cluster.weft;
    site = new SiteImage(weft, cluster.registry);
  }

  @BeforeAll
  void build() throws Exception {
    cluster.registry.push("java", SiteImage.BASE);
    site.push("one", FIRST);
    Jars.write(weft.path("tests.jar"), Jars.verticles());
  }

  @OnEachNode
  void jibsAppRunsAsAJob(Node node) {
    assertThat(cluster.runTask(node, cluster.image(FIRST))).isEqualTo("one\n");
  }

  @Test
  void jibsAppIsUpdatedAndRolledBackBehindTheProxyThoughItsTagHasMoved() throws Exception {
    int port = Ports.free();
    site.push("one", "site:live");
    cluster.submit(service(port, 1), "--wait").exitsWith(0);

    try (Visitor visitor = new Visitor(port)) {
      visitor.awaitReply("one");
      site.push("two", "site:live");
      cluster.submit(service(port, 2), "--wait").exitsWith(0);
      visitor.awaitReply("two");
      weft.run("rollback", "site");
      visitor.awaitReply("one");

      assertThat(visitor.replies()).containsExactly("one", "two");
    }
    assertThat(cluster.api().tasks("site")).hasSize(3);
  }

  @OnEachNode
  void aVerticleRunsOnTheImagesJava(Node node) {
    String verticle = "jar: tests.jar, verticle: " + Surroundings.class.getName();
    String service = on(node, cluster.image(FIRST), verticle, "probation: 0s");
    String name = "verticle-" + node.id();

    cluster.submit("name: %s\nservices: {v: %s}".formatted(name, service), "--wait").exitsWith(0);

    assertThat(cluster.api().request(name, "file", "/app/version")).isEqualTo("one");
    assertThat(weft.path("/proc/" + cluster.api().ready(name).get(0).get("pid") + "/maps"))
        .content()
        .contains("/opt/java/lib/server/libjvm.so");
  }

  @Test
  void aMasterInOneImageLaunchesATaskInAnother() {
    String spec =
        """
        master:
          jar: tests.jar
          verticle: %s
          %s
          config: {image: '%s', user: %s}
          secrets: {PASSWORD: {secret: %s}}
        """
            .formatted(
                InImages.class.getName(),
                cluster.image(FIRST),
                cluster.registry.reference("configured"),
                Registry.USER,
                ImageCluster.SECRET);

    assertThat(cluster.run(spec)).containsEntry("work", "own words in /srv/app with red round\n");
    assertThat(cluster.outputOf(cluster.api().containers("last", "master").get(0)))
        .isEqualTo("/opt/java\n");
  }

  private String service(int port, int release) {
    return "name: site\nservices:\n  web: "
        + on(
            Node.ROOT,
            cluster.image("site:live"),
            "env: {HOST: '${WEFT_HOST}', PORT: '${WEFT_PORT_HTTP}', RELEASE: " + release + "}",
            "expose: " + port,
            "check: {http: /, every: 100ms}",
            "probation: 0s",
            "settle: 100ms");
  }
}

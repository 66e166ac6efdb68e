package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.HandMadeCluster;
import io.weft.it.support.Jars;
import io.weft.it.support.Needs;
import io.weft.it.support.Overlapped;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import io.weft.it.verticles.Masters;
import io.weft.it.verticles.Threaded;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Vert.x's own options and the choice of a JDK, on a node with only its own JDK and one with 25.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Tag("slow")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class VertxOptionsIT {
  @RegisterExtension static final Overlapped HANG = new Overlapped(VertxOptionsIT::blockInstances);

  private static final String JAVA_25 = System.getenv("JAVA25_HOME");

  private final Weft weft = new Weft();
  private Api api;

  @BeforeAll
  void startCluster() {
    HandMadeCluster cluster = new HandMadeCluster(weft, "");
    api = cluster.api();
    Running plain = cluster.startNode("plain", "memory: 4GiB\ncpus: 8\njdks: []");
    if (JAVA_25 != null) {
      cluster
          .startNode("modern", "memory: 2GiB\ncpus: 4\nlabels: [modern]\njdks: [" + JAVA_25 + "]")
          .awaitReady();
    }
    plain.awaitReady();
  }

  @AfterEach
  void emptyCluster() {
    api.killAll();
  }

  @AfterAll
  void stopCluster() throws IOException {
    weft.close();
  }

  @Test
  void workersGetTheirOptionsAndAllStopBeforeTheirJvmEnds() {
    deploy(
            "two",
            "{instances: 2, threadingModel: worker, workerPoolName: 'pool-${WEFT_INDEX}', workerPoolSize: '${WEFT_COUNT}', config: {a: 1, b: 1}}",
            "--conf",
            "{b: 2}")
        .exitsWith(0);

    assertThat(List.of(api.request("two", "order.1", ""), api.request("two", "order.2", "")))
        .allSatisfy(
            reply ->
                assertThat(reply).contains("WORKER", "pool-0-0").containsPattern("a.+:1,.+b.+:2"));
    api.request("two", "order.1", "undeploy");
    Eventually.holds(() -> assertThat(Api.field(api.tasks("two"), "exitCode")).contains("0"));
    assertThat(weft.run("logs", "two")).contains("stopped 1", "stopped 2");
  }

  @Test
  void vertxOptionsShapeTheJvmsThreads() {
    deploy("loops", "{instances: 3}", "--vertx-options", "{eventLoopPoolSize: 1}").exitsWith(0);

    assertThat(Stream.of(1, 2, 3).map(number -> api.request("loops", "order." + number, "")))
        .allMatch(reply -> reply.contains("vert.x-eventloop-thread-0"));
  }

  @Test
  void oneInstanceThatCannotStartFailsTheContainer() {
    assertThat(deploy("half", "{instances: 2}", "--conf", "{failing: 2}").exitsWith(1).err())
        .contains("could not start", "number 2 fails");
  }

  @Test
  void aVariableThatIsNoNumberFailsTheLaunch() {
    assertThat(deploy("odd", "{instances: '${WEFT_NODE}'}").exitsWith(1).err())
        .contains("instances: expected a whole number");
  }

  @Test
  @Order(Overlapped.LAST)
  void oneBlockedInstanceGetsItsContainerReplacedUnlessItIsAWorkerWithinItsTime() throws Throwable {
    HANG.await();
  }

  private static void blockInstances(Weft weft) {
    Api api = weft.dev("--cpus", "4");
    List.of(
            weft.deploy(
                "worker", Threaded.class, "--deployment-options", "{threadingModel: WORKER}"),
            weft.deploy("loop", Threaded.class, "--deployment-options", "{instances: 2}"))
        .forEach(deploy -> deploy.exitsWith(0));
    String worker = api.ready("worker").get(0).get("id").asText();
    api.request("worker", "order.1", "hang");
    api.request("loop", "order.1", "hang");

    Eventually.holds(
        () -> assertThat(api.tasks("loop").toString()).contains("was blocked or frozen"));
    assertThat(Api.field(api.ready("worker"), "id")).containsExactly(worker);
  }

  @Test
  void virtualThreadsGoToTheNodeThatHasThemWhereTheJvmIsQuietAndShowsItsStack() {
    needsJava25();
    deploy("virtual", "{threadingModel: VIRTUAL_THREAD}", "--instances", "2").exitsWith(0);

    assertThat(Api.field(api.ready("virtual"), "node")).containsExactly("modern", "modern");
    assertThat(api.request("virtual", "order.1", ""))
        .contains("VIRTUAL_THREAD on Java 25 in VirtualThread");
    Running logs = weft.start("logs", "virtual").exitsWith(0);
    assertThat(logs.out() + logs.err()).doesNotContainIgnoringCase("warning");
    assertThat(weft.run("stack", "virtual", api.ready("virtual").get(0).get("id").asText()))
        .containsPattern("Full thread dump .*\\(25");
    assertThat(api.node("modern").at("/jdks/1/version").asInt()).isEqualTo(25);
    deploy("future", "{}", "--java", "99").refuses(2, "needs Java 99", "at most Java 25");
  }

  @Test
  void aVerticleForANewerJavaGetsItOrIsToldOfTheKey() {
    needsJava25();
    Map<String, byte[]> classes = Jars.verticles();
    // The eighth byte of a class file is its version, and 65 is that of Java 21.
    classes.get(Threaded.class.getName().replace('.', '/') + ".class")[7] = 65;
    Jars.write(weft.path("new.jar"), classes);
    String deploy = "deploy new.jar --verticle " + Threaded.class.getName();

    weft.run((deploy + " --label modern").split(" "));
    assertThat(api.request("new", "order.1", "")).contains("on Java 25");
    assertThat(
            weft.start((deploy + " --name old --prefer-node plain").split(" ")).exitsWith(1).err())
        .contains("was compiled for Java 21", "set 'java: 21'");
  }

  @Test
  void aCommandAndAMasterGetTheirJavaToo() {
    needsJava25();
    weft.write(
        "tool.yaml",
        """
        services:
          tool:
            java: 21
            command: [sleep, '600']
            check: {command: [sh, -c, 'test $(command -v java) = $JAVA_HOME/bin/java -a $JAVA_HOME -ef %s']}
        """
            .formatted(JAVA_25));
    weft.run("submit", "--wait", "tool.yaml");

    String app =
        weft.submitMaster(Masters.Hanging.class, "java: 21, vertxOptions: {workerPoolSize: 2}");
    Eventually.holds(
        () ->
            assertThat(Api.field(api.containers(app, "master"), "node")).containsExactly("modern"));
  }

  private static void needsJava25() {
    Needs.that(JAVA_25 != null, "needs JDK 25 in JAVA25_HOME");
    Assumptions.assumeTrue(Runtime.version().feature() < 21, "needs an own JDK below 21");
  }

  private Running deploy(String name, String deploymentOptions, String... further) {
    return weft.deploy(
        name,
        Threaded.class,
        "--deployment-options",
        Stream.concat(Stream.of(deploymentOptions), Stream.of(further)).toArray(String[]::new));
  }
}

package io.weft.engine;

import static io.weft.engine.EngineHarness.OWNER;
import static io.weft.engine.EngineHarness.gib;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.Launch;
import io.weft.api.ServiceSpec;
import io.weft.api.Serving;
import io.weft.protocol.Caller;
import io.weft.protocol.DaemonVersion;
import io.weft.protocol.Jdk;
import io.weft.protocol.NodeAbilities;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.report.SubmitReport;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A cluster whose emptiest node has only Java 17. */
class JavaVersionsTest {
  private final EngineHarness cluster = new EngineHarness();

  @BeforeEach
  void joinNodes() {
    join("old", 64, 17);
    join("new", 2, 17, 25);
  }

  @Test
  void asksOfOneSizeGoEachToANodeWithItsJavaAndAWaitIsExplained() {
    AppId app = cluster.submit("job");
    cluster.drain(new Caller("root", List.of(), Caller.Role.ADMIN), "new", 60);
    ask(app, "modern", 21);
    ask(app, "any", 17);

    assertThat(cluster.liveTasks(app)).extracting(Container::node).containsExactly("old");
    assertThat(cluster.why(app).get(0).message()).contains("equipped with Java 21");
    assertThat(cluster.report(app).message()).isEqualTo("waiting for a healthy node with Java 21");

    join("newer", 2, 17, 21);
    assertThat(cluster.liveTasks(app)).extracting(Container::node).containsExactly("old", "newer");
  }

  @Test
  void aServiceThatNoNodeCouldRunIsRefused() {
    assertThatThrownBy(() -> deploy(26, 1))
        .hasMessageStartingWith(
            "service 'api' needs Java 26, and the nodes that fit it have at most Java 25");
    assertThatThrownBy(() -> deploy(21, 8)).hasMessageContaining("have at most Java 17");
    assertThat(deploy(25, 1).version()).isEqualTo(1);
  }

  private void ask(AppId app, String key, int version) {
    cluster.call(
        cluster.master(app), new MasterCall.AddAsk(Ask.of(key, 1, gib(1), launch(version))));
  }

  private SubmitReport deploy(int version, int gibibytes) {
    return cluster.deploy(
        OWNER,
        AppSpec.ofServices(
            "shop", List.of(ServiceSpec.of("api", 1, gib(gibibytes), launch(version)))),
        null);
  }

  private static Launch launch(int version) {
    return Launch.of("serve").withServing(Serving.DEFAULT.withMinJava(version));
  }

  private void join(String id, long gibibytes, int... versions) {
    List<Jdk> jdks = IntStream.of(versions).mapToObj(version -> new Jdk(version, "/jdk")).toList();
    cluster.join(Profiles.of(id, gibibytes, DaemonVersion.CURRENT, jdks, NodeAbilities.ALL));
  }
}

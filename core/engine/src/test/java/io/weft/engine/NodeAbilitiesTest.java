package io.weft.engine;

import static io.weft.engine.EngineHarness.OWNER;
import static io.weft.engine.EngineHarness.gib;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.CustomMaster;
import io.weft.api.FileRef;
import io.weft.api.Image;
import io.weft.api.Launch;
import io.weft.api.Placement;
import io.weft.api.ServiceSpec;
import io.weft.api.Serving;
import io.weft.api.TaskSpec;
import io.weft.api.VerticleSpec;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.Caller;
import io.weft.protocol.DaemonVersion;
import io.weft.protocol.NodeAbilities;
import io.weft.protocol.master.MasterCall;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Placement on nodes that run no images, or take only one user's work. */
class NodeAbilitiesTest {
  private static final NodeAbilities NO_IMAGES = new NodeAbilities(null, "skopeo is missing", null);
  private static final NodeAbilities ONLY_ANN = new NodeAbilities("no bwrap", "no bwrap", "ann");
  private static final Caller ANN = new Caller("ann", List.of(), Caller.Role.USER);
  private static final Launch PLAIN = Launch.of("true");
  private static final Launch IN_IMAGE = Launch.ofImage(Image.of("example.com/fit:1"));

  private final EngineHarness cluster = new EngineHarness();

  @Test
  void asksOfOneSizeGoEachToANodeThatCanRunThemAndAWaitNamesTheIdleNodes() {
    join("a", 64, NO_IMAGES);
    join("b", 64, NO_IMAGES);
    join("full", 1, NodeAbilities.ALL);
    AppId app = submit(OWNER, IN_IMAGE, Placement.ANYWHERE);

    ask(app, Ask.of("image", 2, gib(1), IN_IMAGE));
    ask(app, Ask.of("plain", 1, gib(1), PLAIN));

    assertThat(nodesOf(app)).containsExactly("full", "b");
    assertThat(cluster.why(app).get(0).message())
        .endsWith("; each of a, b runs no images (skopeo is missing)");
  }

  @Test
  void whatNoNodeCouldRunIsRefusedWithEachNodesReason() {
    join("a", 8, NO_IMAGES);
    join("b", 8, ONLY_ANN);

    assertThatThrownBy(() -> submit(OWNER, IN_IMAGE, Placement.ANYWHERE))
        .hasMessageContainingAll(
            "no node that fits task 't' can run it",
            "a runs no images (skopeo is missing)",
            "b takes only the work of ann, for lack of a sandbox (no bwrap)");
    assertThatThrownBy(() -> submitMaster(IN_IMAGE)).hasMessageContaining("fits the master");
  }

  @Test
  void aGangCountsOnlyTheNodesThatCanRunIt() {
    join("a", 8, NO_IMAGES);
    join("b", 1, NodeAbilities.ALL);
    Placement gang = Placement.ANYWHERE.withGang(true);

    assertThatThrownBy(() -> submit(OWNER, IN_IMAGE, gang)).hasMessageContaining("room for only 1");
    assertThat(submit(OWNER, PLAIN, gang)).isNotNull();
  }

  @Test
  void aNodeOfOneUserTakesTheirWaitingWorkAndAnyonesBuiltInMaster() {
    join("open", 1, NodeAbilities.ALL);
    AppId others = submit(OWNER, PLAIN, Placement.ANYWHERE);
    AppId anns = submit(ANN, PLAIN, Placement.ANYWHERE);
    ask(others, Ask.of("t", 2, gib(1), PLAIN));
    ask(anns, Ask.of("t", 1, gib(1), PLAIN));

    join("anns", 64, ONLY_ANN);

    assertThat(nodesOf(anns)).containsExactly("anns");
    assertThat(nodesOf(others)).containsExactly("open");
    assertThat(cluster.nodeOf(cluster.master(submit(OWNER, PLAIN, Placement.ANYWHERE))))
        .isEqualTo("anns");

    cluster.restart();
    join("anns", 64, ONLY_ANN);
    ask(submit(ANN, PLAIN, Placement.ANYWHERE), Ask.of("t", 1, gib(1), PLAIN));
    assertThat(nodesOf(cluster.idOf("job"))).containsExactly("anns");
    assertThat(nodesOf(others)).containsExactly("open");
  }

  @Test
  void aGrantIsTakenBackFromANodeThatReturnsWithoutImagesAndTheAppWaits() {
    join("a", 8, NodeAbilities.ALL);
    AppId app = submit(OWNER, IN_IMAGE, Placement.ANYWHERE);
    ask(app, Ask.of("first", 1, gib(1), IN_IMAGE));
    ContainerId granted = cluster.liveTasks(app).get(0).id();

    join("a", 8, NO_IMAGES);
    ask(app, Ask.of("again", 1, gib(1), IN_IMAGE));

    assertThat(cluster.state().app(app).containers().get(granted).exit().isClustersDoing())
        .isTrue();
    assertThat(cluster.report(app).message())
        .isEqualTo("waiting for another node, since a runs no images (skopeo is missing)");
    assertThat(cluster.why(app).get(0).message())
        .contains("able to run images", "a runs no images");

    join("a", 8, NodeAbilities.ALL);
    assertThat(nodesOf(app)).containsExactly("a");
  }

  @Test
  void aMasterInAnImageAndItsAsksWithoutALaunchNeedImages() {
    join("a", 64, NO_IMAGES);
    join("b", 4, NodeAbilities.ALL);
    AppId app = submitMaster(IN_IMAGE);

    ask(app, Ask.of("later", 1, gib(1)));

    assertThat(cluster.nodeOf(cluster.master(app))).isEqualTo("b");
    assertThat(nodesOf(app)).containsExactly("b");
  }

  @Test
  void aMasterCannotBindAnImageOnANodeThatRunsNone() {
    join("a", 8, NO_IMAGES);
    AppId app = submitMaster(PLAIN);
    ask(app, Ask.of("later", 1, gib(1)));
    Container granted = cluster.liveTasks(app).get(0);

    cluster.call(cluster.master(app), new MasterCall.Bind(granted.id(), IN_IMAGE));

    assertThat(cluster.state().launchOf(granted)).isEmpty();
    assertThat(cluster.takeEffects().toString()).contains("name the launch in its ask");
  }

  @Test
  void aPerNodeServiceSkipsTheNodesThatCannotRunIt() {
    join("a", 8, NO_IMAGES);
    join("b", 8, NodeAbilities.ALL);
    join("c", 8, ONLY_ANN);
    ServiceSpec agent =
        ServiceSpec.of("agent", gib(1), IN_IMAGE.withServing(Serving.DEFAULT)).withPerNode(true);

    AppId app = cluster.deploy(OWNER, AppSpec.ofServices("agents", List.of(agent)), null).id();

    assertThat(cluster.state().app(app).slots().of("agent").values()).containsExactly("b");
  }

  private AppId submit(Caller user, Launch launch, Placement placement) {
    TaskSpec task = TaskSpec.of("t", 2, gib(1), launch).withPlacement(placement);
    return cluster.submit(
        new SubmitRequest(user, AppSpec.ofTasks("job", List.of(task)), MasterSpec.BATCH, null));
  }

  private AppId submitMaster(Launch like) {
    FileRef jar = new FileRef("own.jar", "", false, "http://127.0.0.1/own.jar", false, false);
    Launch launch =
        Launch.ofVerticle(
                new VerticleSpec("Own", List.of(jar.name()), "{}", List.of()), List.of(jar))
            .withImage(like.image());
    AppSpec spec = AppSpec.ofMaster("own", new CustomMaster(launch, gib(1), false));
    return cluster.submit(new SubmitRequest(OWNER, spec, MasterSpec.of(spec), null));
  }

  private void ask(AppId app, Ask ask) {
    cluster.call(cluster.master(app), new MasterCall.AddAsk(ask));
  }

  private List<String> nodesOf(AppId app) {
    return cluster.liveTasks(app).stream().map(Container::node).toList();
  }

  private void join(String id, long gibibytes, NodeAbilities abilities) {
    cluster.join(Profiles.of(id, gibibytes, DaemonVersion.CURRENT, List.of(), abilities));
  }
}

package io.weft.engine.volumes;

import static io.weft.engine.volumes.ServiceDriver.WITH_VOLUME;
import static io.weft.engine.volumes.ServiceDriver.service;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Serving;
import io.weft.engine.ClusterDriver;
import io.weft.engine.EngineHarness;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Volume;
import io.weft.protocol.Caller;
import io.weft.protocol.VolumeInfo;
import io.weft.protocol.report.NodeReport;
import io.weft.protocol.report.VolumeReport;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The engine's rules for volumes, whatever a master asks for. */
class VolumesTest {
  private static final String NAME = "shop.db.0.data";

  private final ServiceDriver driver = new ServiceDriver();
  private final EngineHarness cluster = driver.cluster;
  private AppId app;

  @BeforeEach
  void deploy() {
    List.of("a", "b", "c").forEach(node -> driver.addNode(node, node));
    app = driver.deploy("shop", service("v1", 1, WITH_VOLUME));
  }

  @Test
  void aSecondInstanceWaitsUntilTheFirstHasEndedAndThenGetsItsNodeAndVolume() {
    Container first = driver.run(app, 0);
    List<VolumeInfo> volumes = driver.attachment(first).volumes();

    driver.ask(app, 0);
    assertThat(cluster.liveTasks(app)).hasSize(1);
    assertThat(driver.why(app)).contains(NAME + " is still in use by " + first.id());

    cluster.exit(first.id(), 1);
    Container second = driver.newest(app);
    assertThat(second.node()).isEqualTo(first.node());
    assertThat(driver.attachment(second))
        .isEqualTo(new NodeOrder.AttachVolumes(second.id(), volumes, List.of()));
  }

  @Test
  void aNewAppWaitsForTheKilledAppsInstanceAlsoAfterATakeover() {
    Container first = driver.run(app, 0);
    cluster.kill("shop");
    cluster.restart();
    driver.disks.keySet().forEach(driver::join);
    AppId next = driver.deploy("shop", service("v1", 1, WITH_VOLUME));

    driver.ask(next, 0);
    assertThat(cluster.liveTasks(next)).isEmpty();
    cluster.exit(first.id(), 0);

    assertThat(driver.newest(next).node()).isEqualTo(first.node());
    assertThat(driver.volumes()).singleElement().matches(volume -> volume.bytes() == 7);
  }

  @Test
  void anUpdateStopsOneInstanceAtATimeAndKeepsItsRoom() {
    driver.deploy("shop", service("v1", 2, WITH_VOLUME));
    Container first = driver.run(app, 0);
    Container second = driver.run(app, 1);
    AppId job = cluster.submit("job");
    cluster.ask(job, "crowd", 20, EngineHarness.gib(1));
    assertThat(driver.retire(first)).as("it is up to date").isNull();

    driver.deploy("shop", service("v2", 2, WITH_VOLUME));
    assertThat(driver.retire(first)).isEqualTo(ExitCause.REPLACED);
    assertThat(driver.retire(second)).isNull();
    cluster.exit(first.id(), 0);

    assertThat(driver.run(app, 0).node()).isEqualTo(first.node());
    assertThat(driver.retire(second)).isEqualTo(ExitCause.REPLACED);
  }

  @Test
  void anInstanceWaitsForItsLostNodeUntilItsVolumeIsGivenUp() {
    String node = driver.run(app, 0).node();
    driver.lose(node);
    driver.ask(app, 0);
    assertThat(cluster.liveTasks(app)).isEmpty();
    assertThat(cluster.report(app).message())
        .contains(NAME + " is on " + node + ", which is lost", "--force");
    assertThatThrownBy(() -> driver.delete(NAME, false)).hasMessageContaining("--force");

    VolumeReport deleted = driver.delete(NAME, true);
    cluster.tick(100);
    assertThat(driver.attachment(driver.newest(app)).toCreate()).hasSize(1);

    driver.join(node);
    assertThat(driver.orders(NodeOrder.DeleteVolume.class))
        .containsExactly(new NodeOrder.DeleteVolume(deleted.id()));
    driver.disks.get(node).clear();
    cluster.send(node, driver.inventory(node));
    assertThat(cluster.state().volumes().on(node)).isEmpty();
  }

  @Test
  void aVolumeThatWasNeverMadeDoesNotPinItsInstance() {
    driver.ask(app, 0);
    String node = driver.newest(app).node();
    driver.lose(node);

    assertThat(driver.run(app, 0).node()).isNotEqualTo(node);
    assertThat(driver.volumes()).hasSize(1);
  }

  @Test
  void aVolumeOfALostNodeIsKeptThoughTheJournalNeverSawItMade() {
    driver.ask(app, 0);
    Container first = driver.newest(app);
    driver.disks.get(first.node()).addAll(driver.attachment(first).toCreate());
    driver.lose(first.node());
    driver.run(app, 0);

    driver.join(first.node());

    assertThat(driver.volumes())
        .extracting(VolumeReport::state)
        .containsExactly(VolumeReport.State.IN_USE, VolumeReport.State.DUPLICATE);
  }

  @Test
  void aNodeWithANewDiskIsNotToldToMakeTheVolumeAgainAndIsNotSetAside() {
    driver.deploy("shop", service("v1", 2, WITH_VOLUME));
    String node = driver.run(app, 0).node();
    driver.run(app, 1);
    driver.lose(node);
    driver.disks.get(node).clear();
    driver.join(node);

    for (int attempt = 0; attempt < 4; attempt++) {
      driver.ask(app, 0);
      Container next = driver.newest(app);
      assertThat(next.node()).isEqualTo(node);
      assertThat(driver.attachment(next).toCreate()).isEmpty();
      cluster.send(
          node,
          new NodeEvent.Ended(next.id(), Exit.of(ExitCause.LAUNCH_FAILED, 126, "is missing")));
      assertThat(cluster.state().app(app).containers().get(next.id()).exit().excused()).isFalse();
    }
    assertThat(driver.volumes().get(0).state()).isEqualTo(VolumeReport.State.MISSING);
  }

  @Test
  void aVolumeThatTheJournalLacksIsTakenFromItsNodeAndNoneIsMadeBeforeThatHasJoined() {
    VolumeInfo younger = new VolumeInfo("data-1-9", "owner", "shop", "db", 0, "data", null);
    driver.disks.get("c").add(younger);
    cluster.restart();
    List.of("a", "b").forEach(driver::join);
    driver.ask(app, 0);
    assertThat(driver.why(app)).contains("has yet to join");

    driver.join("c");

    assertThat(driver.newest(app).node()).isEqualTo("c");
    assertThat(driver.attachment(driver.newest(app)).volumes()).containsExactly(younger);
  }

  @Test
  void aSecondVolumeOfOneNameIsUsedOnlyOnceTheFirstIsDeleted() {
    Container first = driver.run(app, 0);
    driver.addNode("d", "d");
    driver.disks.get("d").add(new VolumeInfo("data-1-9", "owner", "shop", "db", 0, "data", null));
    driver.join("d");
    assertThat(driver.volumes())
        .extracting(VolumeReport::state)
        .containsExactly(VolumeReport.State.IN_USE, VolumeReport.State.DUPLICATE);
    assertThatThrownBy(() -> driver.delete(NAME, true)).hasMessageContaining("data-1-9");
    String id = driver.volumes().get(0).id();
    assertThatThrownBy(() -> driver.delete(id, true)).hasMessageContaining("is in use");

    cluster.exit(first.id(), 1);
    driver.delete(id, true);

    assertThat(driver.run(app, 0).node()).isEqualTo("d");
  }

  @Test
  void aCopyOnAnotherNodeIsUsedOnlyOnceTheVolumesNodeIsForgotten() {
    String node = driver.run(app, 0).node();
    driver.lose(node);
    driver.addNode("d", "d");
    driver.disks.get("d").addAll(driver.disks.get(node));
    driver.join("d");
    assertThat(driver.volumes().get(0).node()).isEqualTo(node);

    cluster.step(engine -> engine.forgetNode(ClusterDriver.ADMIN, node, cluster.nowMillis()));
    driver.join("d");

    assertThat(driver.run(app, 0).node()).isEqualTo("d");
  }

  @Test
  void aDrainNamesTheVolumeAndStopsItsInstanceOnlyAtTheDeadline() {
    Container first = driver.run(app, 0);
    NodeReport node = cluster.drain(ClusterDriver.ADMIN, first.node(), 3);
    assertThat(node.volumes()).containsExactly(NAME);
    assertThat(node.reason()).contains(NAME);
    assertThat(driver.retire(first)).isNull();

    cluster.elapse(3, "a", "b", "c");
    assertThat(driver.newest(app).stopCause()).isEqualTo(ExitCause.DRAINED);
  }

  @Test
  void aVolumeFollowsItsAppsGroupAndCountsAgainstItsOwnerAfterTheAppIsForgotten() {
    Container first = driver.run(app, 0);
    Caller member = new Caller("owner", List.of("team"), Caller.Role.USER);
    cluster.deploy(member, cluster.state().app(app).spec().withGroup("team"), null);
    ContainerId master = cluster.master(app);
    cluster.kill("shop");
    List.of(first.id(), master).forEach(id -> cluster.exit(id, 0));

    ClusterState state = ClusterState.restore(cluster.state().snapshot());
    state.apply(new Entry.AppForgotten(app));
    long bytes = state.accounts().of("owner").liveBytes();
    Volume volume = state.volumes().all().findFirst().orElseThrow();
    state.apply(new Entry.VolumeForgotten(volume.id()));

    assertThat(volume.info().group()).isEqualTo("team");
    assertThat(state.accounts().of("owner").liveBytes()).isLessThan(bytes);
  }

  @Test
  void aSpecOrAScaleOverTheLimitOnVolumesIsRefused() {
    Serving two = Serving.DEFAULT.withVolumes(List.of("data", "logs"));
    assertThatThrownBy(() -> driver.deploy("large", service("v1", 501, two)))
        .hasMessageContaining("at most 1000");
    driver.deploy("shop", service("v1", 1, two));
    assertThatThrownBy(
            () -> cluster.step(engine -> engine.scale(EngineHarness.OWNER, app, null, 501, 0)))
        .hasMessageContaining("at most 1000");
  }
}

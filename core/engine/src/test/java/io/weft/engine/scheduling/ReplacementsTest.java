package io.weft.engine.scheduling;

import static io.weft.engine.EngineHarness.OWNER;
import static io.weft.engine.EngineHarness.gib;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.ExitCause;
import io.weft.api.Launch;
import io.weft.api.Placement;
import io.weft.api.Resources;
import io.weft.api.Revision;
import io.weft.api.ServiceSpec;
import io.weft.api.Sizes;
import io.weft.api.Task;
import io.weft.engine.ClusterDriver;
import io.weft.engine.EngineHarness;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.session.NodeEvent;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A service keeps its room on a full cluster, although a job of higher priority waits for that
 * room. The test acts as the service's master.
 */
class ReplacementsTest {
  private static final String FIFO = "scheduler: fifo";

  private ClusterDriver driver;
  private EngineHarness cluster;
  private int cpus = 1;
  private AppId job;
  private AppId app;
  private String queue;
  private boolean singleton;
  private int asks;

  @ParameterizedTest
  @ValueSource(strings = {"fifo", "fair", "capacity"})
  void aCrashedInstanceGetsItsRoomBackAfterItsPauseAndATakeover(String scheduler) {
    fillCluster(new ClusterDriver("scheduler: " + scheduler).nodes(1, 4), 1, 2);

    cluster.exit(instance(0).id(), 1);
    driver.elapse(2000);
    driver.takeOver();
    assertThat(driver.held(job)).isEqualTo(2);
    assertThat(driver.why(job)).contains("kept for a service's next instance");

    ask(0);
    assertThat(driver.held(app)).isOne();
  }

  @Test
  void aCrashedInstanceKeepsItsPartOfItsQueuesMaximum() {
    queue = "small";
    fillCluster(new ClusterDriver("queues: {small: {maximum: {memory: 3g}}}").nodes(2, 4), 1, 1);

    cluster.exit(instance(0).id(), 1);
    ask(0);

    assertThat(List.of(driver.held(app), driver.held(job))).containsExactly(1, 2);
  }

  @Test
  void roomThatIsNoLongerWantedGoesToTheJob() {
    fillCluster(new ClusterDriver(FIFO).nodes(1, 4), 3, 1);
    cluster.exit(instance(2).id(), 1);

    scale(1);
    assertThat(retire(instance(1))).isEqualTo(ExitCause.SCALED_DOWN);
    scale(3);
    ask(1);

    assertThat(driver.held(job)).isEqualTo(3);
    assertThat(cluster.report(app).failures())
        .singleElement()
        .matches(line -> line.cause() == ExitCause.EXITED);
  }

  @Test
  void aSingletonKeepsItsRoomThroughAnUpdateToASmallerVersionAndItsRevert() {
    singleton = true;
    fillCluster(new ClusterDriver(FIFO).nodes(1, 4), 1, 2);

    deploy("v2", 1, 1);
    assertThat(retire(instance(0))).isEqualTo(ExitCause.REPLACED);
    ask(0);
    cluster.exit(instance(0).id(), 1);
    cluster.call(cluster.master(app), new MasterCall.RejectVersion(2, "it threw"));
    ask(0);

    assertThat(instance(0).resources()).isEqualTo(gib(2));
    assertThat(cluster.reports().meters().exits(ExitCause.KILLED)).isZero();
  }

  @Test
  void aSingletonThatGrowsServesOnUntilItsAppHasItsTurnAndTheRoom() {
    singleton = true;
    fillCluster(new ClusterDriver(FIFO).nodes(1, 4), 1, 1);
    deploy("v2", 1, 2);

    driver.finishOldest(job);
    assertThat(retire(instance(0))).as("the job goes first").isNull();

    cluster.step(engine -> engine.prioritize(OWNER, cluster.idOf("shop"), 9, 0));
    driver.finishOldest(job);
    assertThat(retire(instance(0))).isEqualTo(ExitCause.REPLACED);
    ask(0);
    assertThat(instance(0).resources()).isEqualTo(gib(2));
  }

  @Test
  void aSingletonLeavesADrainingNodeOnlyOnceRoomHasBeenCollectedForIt() {
    singleton = true;
    fillCluster(new ClusterDriver(FIFO).nodes(2, 4), 1, 2);
    String from = instance(0).node();
    cluster.drain(ClusterDriver.ADMIN, from, 600);

    finishTaskAwayFrom(from);
    assertThat(retire(instance(0))).isNull();
    assertThat(driver.why(app)).contains("api is not replaced yet");

    finishTaskAwayFrom(from);
    assertThat(retire(instance(0))).isEqualTo(ExitCause.DRAINED);
    ask(0);
    assertThat(instance(0).node()).isNotEqualTo(from);
    assertThat(cluster.report(app).failures()).isEmpty();
  }

  @Test
  void oneInstanceGivesWayAtATimeAndOnlyIfThatMakesTheRoom() {
    fillCluster(new ClusterDriver(FIFO).nodes(1, 4), 2, 1);
    deploy("huge", 2, 3);
    String tooLarge = ask(0);
    assertThat(retire(instance(0))).isNull();
    cluster.call(cluster.master(app), new MasterCall.CancelAsk(tooLarge));

    deploy("v3", 2, 1);
    ask(0);
    assertThat(retire(instance(0))).isEqualTo(ExitCause.REPLACED);
    assertThat(instance(0).task().version()).isEqualTo(3);

    ask(1);
    assertThat(retire(instance(1))).as("the first successor is not ready").isNull();
  }

  @Test
  void noInstanceGivesWayForAnAskThatAnUpdateHasOutgrown() {
    fillCluster(new ClusterDriver(FIFO).nodes(1, 4), 2, 1);
    deploy("v2", 2, 1);
    ask(0);
    deploy("huge", 2, 3);

    assertThat(retire(instance(0))).isNull();
  }

  @Test
  void anAskWhoseCpusThePluginHasRoundedDownIsNotOutgrown() {
    cpus = 2;
    String ignoresCpus =
        """
        <configuration>
          <property><name>yarn.scheduler.capacity.root.queues</name><value>default</value></property>
          <property><name>yarn.scheduler.capacity.root.default.capacity</name><value>100</value></property>
        </configuration>
        """;
    fillCluster(new ClusterDriver(ignoresCpus).nodes(1, 4), 2, 1);
    deploy("v2", 2, 1);
    ask(0);

    assertThat(retire(instance(0))).isEqualTo(ExitCause.REPLACED);
  }

  @Test
  void aLateCallOfTheMasterIsDeclinedIfTheSuccessorIsOutOfTouchOrHasDied() {
    fillCluster(new ClusterDriver(FIFO).nodes(1, 1), 1, 1);
    driver.nodes(1, 1);
    Container old = instance(0);
    deploy("v2", 1, 1);
    ask(0);
    finishTaskAwayFrom(old.node());
    Container fresh = cluster.liveTasks(app).get(1);
    ready(fresh.id());
    assertThat(cluster.nodeOf(cluster.master(app))).isNotEqualTo(fresh.node());

    cluster.disconnect(fresh.node());
    assertThat(retire(old)).isNull();
    assertThat(accept()).contains("CONFLICT");

    driver.takeOver();
    cluster.exit(fresh.id(), 1);
    assertThat(retire(old)).isNull();
    assertThat(accept()).contains("CONFLICT");
  }

  @Test
  void aSurplusInstanceGivesWayToASlotThatHasLostItsNode() {
    fillCluster(new ClusterDriver(FIFO).nodes(3, 1), 3, 1);
    Container lost = instance(0);
    cluster.drain(ClusterDriver.ADMIN, lost.node(), 0);
    driver.elapse(200);
    scale(2);
    assertThat(retire(instance(2))).as("nothing waits for its room yet").isNull();

    ask(0);
    assertThat(retire(instance(2))).isEqualTo(ExitCause.SCALED_DOWN);
    assertThat(driver.held(app)).isEqualTo(2);
  }

  @Test
  void keptRoomGoesToAQueueThatIsBelowItsGuarantee() {
    queue = "small";
    driver =
        new ClusterDriver("preemption: {grace: 2s}\nqueues: {large: {guarantee: 100%}, small: {}}")
            .nodes(1, 2);
    runService(1, 2);
    cluster.exit(instance(0).id(), 1);

    AppId starved = driver.run("large", 2, 1);
    driver.elapse(500);

    assertThat(driver.held(starved)).isEqualTo(2);
  }

  private void fillCluster(ClusterDriver fresh, int instances, int gibibytes) {
    driver = fresh;
    job = driver.submit("ann", queue, 5, MasterSpec.BATCH);
    runService(instances, gibibytes);
    driver.ask(job, 100, 1, Placement.ANYWHERE);
  }

  private void runService(int instances, int gibibytes) {
    cluster = driver.cluster;
    deploy("v1", instances, gibibytes);
    for (int index = 0; index < instances; index++) {
      ask(index);
      ready(instance(index).id());
    }
    cluster.call(cluster.master(app), new MasterCall.AcceptRevision(1));
  }

  private void deploy(String program, int instances, int gibibytes) {
    ServiceSpec service =
        ServiceSpec.of(
                "api", instances, Resources.of(gibibytes * Sizes.GIB, cpus), Launch.of(program))
            .withSingleton(singleton);
    app =
        cluster
            .deploy(OWNER, AppSpec.ofServices("shop", List.of(service)).withQueue(queue), null)
            .id();
  }

  private void scale(int instances) {
    cluster.step(engine -> engine.scale(OWNER, cluster.idOf("shop"), null, instances, 0));
  }

  private String ask(int index) {
    Revision revision = cluster.state().app(app).revisions().current();
    ServiceSpec service = revision.spec().services().get(0);
    Task task = new Task("api", index, service.instances(), 1, revision.versionOf(service));
    Ask ask = Ask.of("api" + ++asks, 1, service.resources(), service.launch()).withFirstTask(task);
    cluster.call(cluster.master(app), new MasterCall.AddAsk(ask));
    return ask.key();
  }

  private String accept() {
    return cluster.during(
        () -> cluster.call(cluster.master(app), new MasterCall.AcceptRevision(2)));
  }

  private void ready(ContainerId id) {
    cluster.start(id);
    cluster.send(cluster.nodeOf(id), new NodeEvent.Ready(id, false));
  }

  /** Returns the cause that it ends with, or null if it stays. */
  private ExitCause retire(Container instance) {
    cluster.call(cluster.master(app), new MasterCall.Retire(instance.id()));
    driver.elapse(100);
    Container after = cluster.state().app(app).containers().get(instance.id());
    return after.exit() == null ? null : after.exit().cause();
  }

  private Container instance(int index) {
    return cluster.liveTasks(app).stream()
        .filter(each -> each.task().index() == index)
        .findFirst()
        .orElseThrow();
  }

  private void finishTaskAwayFrom(String node) {
    cluster.exit(
        cluster.liveTasks(job).stream()
            .filter(each -> !each.node().equals(node))
            .findFirst()
            .orElseThrow()
            .id(),
        0);
  }
}

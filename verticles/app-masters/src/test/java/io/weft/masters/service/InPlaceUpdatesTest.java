package io.weft.masters.service;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Autoscale;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Launch;
import io.weft.api.Revision;
import io.weft.api.ServiceSpec;
import io.weft.api.Serving;
import io.weft.api.Task;
import io.weft.api.TaskSpec;
import io.weft.api.Upstream;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The plan for services with volumes, fixed ports or one instance on each node. */
class InPlaceUpdatesTest {
  private static final Serving WITH_VOLUME = Serving.DEFAULT.withVolumes(List.of("data"));
  private static final Serving WITH_PORT =
      new Serving(List.of("http"), null, Duration.ofMinutes(1), Duration.ZERO, false)
          .withFixedPorts(Map.of("http", 8080));

  private final ServicePlan plan = new ServicePlan(1);

  /** By index, the last ask and the last container. */
  private final Map<Integer, Ask> asks = new HashMap<>();

  private final Map<Integer, Container> instances = new HashMap<>();
  private ServiceSpec service;
  private Revision wanted;
  private int acceptedVersion;
  private long granted;
  private long now;

  @Test
  void withAVolumeOneInstanceIsDownAtATimeAndTheSecondStopsOnlyAfterTheProbation() {
    runFirstVersion(WITH_VOLUME, 2);

    assertThat(want(2)).containsExactly("stop 0");
    assertThat(stopping(0)).isEmpty();
    assertThat(end(0)).containsExactly("start 0 at v2");
    assertThat(run(0, "n0")).isEmpty();
    assertThat(after(4999)).isEmpty();
    assertThat(after(1)).containsExactly("stop 1");
  }

  @Test
  void aVersionThatFailsOnItsVolumeIsRevertedWithoutTouchingTheOtherInstance() {
    runFirstVersion(WITH_VOLUME, 2);
    want(2);
    stopping(0);
    end(0);
    run(0, "n0");

    assertThat(end(0)).singleElement().asString().startsWith("reject");
    assertThat(want(1)).containsExactly("start 0 at v1");
    assertThat(run(0, "n0")).containsExactly("accept");
  }

  @Test
  void anUpdateIsRevertedIfAnInstanceCannotFollowOnItsVolumesNode() {
    runFirstVersion(WITH_VOLUME, 1);
    want(2);

    assertThat(after(60_000))
        .singleElement()
        .asString()
        .contains("reject", "both the volume and room");
  }

  @Test
  void anInstanceWithAVolumeServesOnADrainingNode() {
    runFirstVersion(WITH_VOLUME, 1);
    plan.draining(Set.of("n0"));

    assertThat(after(60_000)).isEmpty();
  }

  @Test
  void theOnlyInstanceGivesUpItsFixedPortIfItsSuccessorIsNotGranted() {
    runFirstVersion(WITH_PORT, 1);

    assertThat(want(2)).containsExactly("start 0 at v2");
    assertThat(after(ServiceReconciler.PORT_TIMEOUT_MILLIS)).containsExactly("stop 0");
  }

  @Test
  void aPerNodeServiceFollowsItsSlotsAndDoesNothingBeforeItKnowsThem() {
    service = serviceOf(Serving.DEFAULT, 0).withPerNode(true);
    assertThat(want(1)).isEmpty();
    assertThat(slots(Map.of(0, "n0", 2, "n2"))).containsExactly("start 0 at v1", "start 2 at v1");
    run(0, "n0");
    assertThat(run(2, "n2")).containsExactly("accept");

    assertThat(slots(Map.of(1, "n1", 2, "n2"))).containsExactly("start 1 at v1", "stop 0");
  }

  @Test
  void aNewMasterStopsNoPerNodeInstanceBeforeItKnowsTheSlots() {
    runFirstVersion(Serving.DEFAULT, 2);
    service = service.withInstances(0).withPerNode(true);

    assertThat(want(1)).isEmpty();
    assertThat(slots(Map.of(0, "n0", 1, "n1"))).containsExactly("accept");
  }

  private static ServiceSpec serviceOf(Serving serving, int count) {
    return ServiceSpec.of(
        "db", count, TaskSpec.DEFAULT_SIZE, Launch.of("serve").withServing(serving));
  }

  private void runFirstVersion(Serving serving, int count) {
    service = serviceOf(serving, count);
    want(1);
    IntStream.range(0, count).forEach(index -> run(index, "n" + index));
    assertThat(acceptedVersion).isOne();
  }

  private List<String> want(int version) {
    wanted =
        new Revision(
            wanted == null ? 1 : wanted.number() + 1,
            version,
            Map.of(),
            AppSpec.ofServices("app", List.of(service)));
    plan.want(wanted, acceptedVersion);
    return after(0);
  }

  private List<String> slots(Map<Integer, String> nodes) {
    plan.nodeSlots(Map.of("db", nodes));
    return after(0);
  }

  /** Grants an index's last ask, and makes the instance ready. */
  private List<String> run(int index, String node) {
    Ask ask = asks.get(index);
    instances.put(
        index,
        new Container(
            new ContainerId(1, ++granted),
            new AppId(1),
            node,
            ask.resources(),
            ask.key(),
            ask.firstTask(),
            1L,
            null,
            true,
            null,
            0,
            null,
            null));
    plan.changed(instances.get(index), now);
    return after(0);
  }

  private List<String> stopping(int index) {
    plan.changed(change(index, ExitCause.REPLACED, null), now);
    plan.retirementAnswered(instances.get(index), now);
    return after(0);
  }

  private List<String> end(int index) {
    plan.ended(
        change(index, instances.get(index).stopCause(), Exit.of(ExitCause.EXITED, 1, "ended")),
        now);
    return after(0);
  }

  private Container change(int index, ExitCause stopCause, Exit exit) {
    return instances.compute(
        index,
        (same, was) ->
            new Container(
                was.id(),
                was.app(),
                was.node(),
                was.resources(),
                was.ask(),
                was.task(),
                1L,
                null,
                true,
                stopCause,
                0,
                exit == null ? null : 1L,
                exit));
  }

  private List<String> after(long millis) {
    now += millis;
    return plan.reconcile(now).stream().map(this::carryOut).toList();
  }

  private String carryOut(Step step) {
    if (step instanceof Step.Start start) {
      Task task = start.ask().firstTask();
      asks.put(task.index(), start.ask());
      return "start " + task.index() + " at v" + task.version();
    }
    if (step instanceof Step.Accept accept) {
      acceptedVersion = accept.revision().version();
      plan.want(wanted, acceptedVersion);
      return "accept";
    }
    if (step instanceof Step.Retire retire) {
      return "stop " + retire.instance().task().index();
    }
    if (step instanceof Step.Cancel cancel) {
      plan.cancelled(cancel.askKey());
    }
    return step instanceof Step.Reject reject ? "reject: " + reject.reason() : "cancel";
  }

  @Test
  void aPerNodeInstanceStaysWhileTheNewVersionHasNoNode() {
    service = serviceOf(Serving.DEFAULT, 0).withPerNode(true);
    want(1);
    slots(Map.of(0, "n0"));
    run(0, "n0");
    plan.nodeSlots(Map.of("db", Map.of()));

    assertThat(want(2)).isEmpty();
  }

  @Test
  void anUpdateIsRevertedIfWhatItUsesNeverComes() {
    runFirstVersion(Serving.DEFAULT, 1);
    service = serviceOf(Serving.DEFAULT.withUses(List.of(Upstream.parse("typo/db"))), 1);

    assertThat(want(2)).isEmpty();
    assertThat(after(60_000)).singleElement().asString().contains("reject", "uses typo/db");
  }

  @Test
  void aServiceThatKeptItsRestartThroughARollbackIsNotOnProbation() {
    service = serviceOf(WITH_VOLUME, 1);
    plan.want(
        new Revision(4, 1, Map.of(service.name(), 3), AppSpec.ofServices("app", List.of(service))),
        1);

    assertThat(after(0)).containsExactly("start 0 at v3");
    assertThat(after(60_000)).isEmpty();
  }

  @Test
  void anAutoscaledInstanceThatWasPreemptedHoldsNoUpdateUp() {
    service = serviceOf(Serving.DEFAULT, 2).withAutoscale(Autoscale.byCpu(1, 2, 70));
    want(1);
    run(0, "n0");
    run(1, "n1");
    plan.changed(change(1, ExitCause.PREEMPTED, null), now);
    assertThat(end(1)).containsExactly("start 1 at v1");

    want(2);
    after(0);
    assertThat(after(3000)).containsExactly("start 0 at v2");
  }

  @Test
  void anInstanceThatAutoscalingWantsAndTheQueueHasNoRoomForHoldsNoUpdateUp() {
    service = serviceOf(Serving.DEFAULT, 2).withAutoscale(Autoscale.byCpu(1, 2, 70));
    want(1);
    assertThat(run(0, "n0")).isEmpty();
    assertThat(after(3000)).containsExactly("accept");

    assertThat(want(2)).containsExactly("cancel");
    assertThat(after(0)).containsExactly("start 1 at v2");
    assertThat(after(3000)).containsExactly("start 0 at v2");
    run(0, "n0");
    assertThat(after(5000)).containsExactly("stop 0");
    assertThat(after(60_000)).isEmpty();
  }
}

package io.weft.masters.service;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.HealthCheck;
import io.weft.api.Launch;
import io.weft.api.Revision;
import io.weft.api.ServiceSpec;
import io.weft.api.Serving;
import io.weft.api.Task;
import io.weft.api.TaskSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Drives the plan. The test plays the ResourceManager, and grants each ask at once. */
class ServicePlanTest {
  private static final Launch LAUNCH = Launch.of("serve").withServing(Serving.DEFAULT);
  private static final long PROBATION_MILLIS = 5000;
  private static final HealthCheck CHECK =
      new HealthCheck("http", "/", Duration.ofSeconds(2), Duration.ofSeconds(5), 3);

  private final Map<Long, Container> live = new TreeMap<>();
  private final Set<Long> stopped = new HashSet<>();
  private ServicePlan plan = new ServicePlan(1);
  private Revision wanted;
  private int acceptedVersion;
  private Launch launch = LAUNCH;
  private boolean singleton;
  private boolean declines;
  private boolean rejected;
  private boolean hasRoom = true;
  private String node = "a";
  private long granted;
  private long now;

  @Test
  void aRolloutReplacesOneSlotAtATimeAndEachOnlyOnceTheNewInstanceHasSettled() {
    runFirstVersion(2);

    assertThat(want(2, 2)).containsExactly("start 0 at v2");
    assertThat(ready(3)).isEmpty();
    assertThat(after(PROBATION_MILLIS - 1)).isEmpty();
    assertThat(after(1)).containsExactly("stop 1");
    assertThat(end(1, ExitCause.KILLED)).containsExactly("start 1 at v2");
    ready(4);
    assertThat(after(1000)).containsExactly("stop 2");
    assertThat(end(2, ExitCause.KILLED)).containsExactly("accept v2");
  }

  @Test
  void aVersionThatCrashesHalfWayIsRejectedAndTheRevertReplacesOnlyItsInstances() {
    runFirstVersion(2);
    want(2, 2);
    ready(3);
    after(PROBATION_MILLIS);
    end(1, ExitCause.KILLED);

    assertThat(end(4, ExitCause.EXITED)).containsExactly("reject v2: api[1] ended");
    assertThat(want(1, 2)).containsExactly("start 0 at v1");
    assertThat(ready(5)).containsExactly("stop 3");
    assertThat(end(3, ExitCause.KILLED)).containsExactly("accept v1");
  }

  @Test
  void anUpdateDuringAnUpdateDropsTheUnsettledInstanceAndGoesOn() {
    runFirstVersion(2);
    want(2, 2);
    ready(3);

    assertThat(want(3, 2)).containsExactly("stop 3");
    assertThat(end(3, ExitCause.KILLED)).containsExactly("start 0 at v3");
  }

  @Test
  void whateverHappensItComesToRestAtWhatIsWanted() {
    long firstSeed = Long.getLong("seed", 0);
    System.out.println("ServicePlanTest -Dseed=" + firstSeed + " and the next 499");
    for (long seed = firstSeed; seed < firstSeed + 500; seed++) {
      ServicePlanTest history = new ServicePlanTest();
      Random random = new Random(seed);
      history.singleton = seed % 5 == 0;
      history.runFirstVersion(history.singleton ? 1 : 3);
      for (int step = 0; step < 60; step++) {
        history.disturb(random);
      }
      history.settle();

      ServiceSpec service = history.wanted.spec().services().get(0);
      assertThat(history.live.values())
          .as("-Dseed=%d", seed)
          .hasSize(service.instances())
          .allMatch(
              each ->
                  each.task().version() == history.wanted.version()
                      && each.node().equals(history.node));
      assertThat(history.acceptedVersion).as("-Dseed=%d", seed).isEqualTo(history.wanted.version());
    }
  }

  @Test
  void crashesInARowWaitTwiceAsLongEachTimeAndALostNodeNotAtAll() {
    runFirstVersion(1);
    List<Long> pauses = new ArrayList<>();

    for (int crash = 0; crash < 9; crash++) {
      long pause =
          end(granted, ExitCause.EXITED).isEmpty()
              ? plan.nextReconcileMillis().orElseThrow() - now
              : 0;
      pauses.add(pause);
      after(pause);
    }

    assertThat(pauses)
        .containsExactly(0L, 500L, 1000L, 2000L, 4000L, 8000L, 16_000L, 30_000L, 30_000L);
    assertThat(end(granted, ExitCause.NODE_LOST)).containsExactly("start 0 at v1");
  }

  @Test
  void aSingletonEndsBeforeItsSuccessorIsAskedFor() {
    singleton = true;
    runFirstVersion(1);

    assertThat(want(2, 1)).containsExactly("stop 1");
    assertThat(after(60_000)).isEmpty();
    assertThat(end(1, ExitCause.KILLED)).containsExactly("start 0 at v2");
  }

  @Test
  void aDrainMovesAllAtOnceAndStopsEachWhenItsReplacementIsReady() {
    runFirstVersion(2);
    node = "b";
    plan.draining(Set.of("a"));

    assertThat(after(0)).containsExactly("start 0 at v1", "start 1 at v1");
    assertThat(ready(4)).containsExactly("stop 2");
  }

  @Test
  void onAFullClusterOneInstanceGivesWayAndNoMore() {
    runFirstVersion(2);
    hasRoom = false;
    want(2, 2);
    assertThat(after(ServiceReconciler.GRANT_TIMEOUT_MILLIS)).containsExactly("stop 1");

    end(1, ExitCause.KILLED);
    assertThat(after(60_000)).singleElement().asString().startsWith("reject v2: no node had room");
  }

  @Test
  void withACheckNoTimeIsEnoughUntilTheNodeSaysThatItKeptPassing() {
    runFirstVersionWithACheck(2);
    want(2, 2);
    ready(3);

    assertThat(after(20_000)).isEmpty();
    assertThat(healthy(3)).containsExactly("stop 1");
    end(1, ExitCause.REPLACED);
    ready(4);
    assertThat(after(1000)).as("the version has shown that it works").containsExactly("stop 2");
    assertThat(end(2, ExitCause.REPLACED)).isEmpty();
    assertThat(healthy(4)).containsExactly("accept v2");
  }

  @Test
  void aVersionWhoseCheckNeverKeepsPassingIsRejected() {
    runFirstVersionWithACheck(1);
    want(2, 1);
    ready(2);

    assertThat(after(81_000))
        .containsExactly("reject v2: api did not pass its check 3 times in a row within 1m21s");
  }

  @Test
  void aSingletonServesOnWhileItsRetirementIsDeclinedAndTheVersionIsGivenUpInTheEnd() {
    singleton = true;
    runFirstVersion(1);
    declines = true;

    assertThat(want(2, 1)).containsExactly("stop 1");
    assertThat(after(ServicePlan.DECLINED_PAUSE_MILLIS - 1)).isEmpty();
    assertThat(after(1)).containsExactly("stop 1");
    assertThat(after(60_000)).last().asString().startsWith("reject v2: no node had room");
  }

  @Test
  void scalingDownKeepsAnInstanceThatServesUntilTheOneThatStaysIsBack() {
    runFirstVersion(3);
    end(1, ExitCause.EXITED);

    assertThat(want(1, 1)).containsExactly("stop 3");
    assertThat(ready(4)).containsExactly("stop 2");
  }

  @Test
  void scalingDownStopsTheHighestIndexes() {
    runFirstVersion(3);

    assertThat(want(1, 1)).containsExactly("stop 2", "stop 3");
  }

  @Test
  void aNewMasterCarriesOnARolloutWithoutStartingAnythingTwice() {
    runFirstVersion(2);
    want(2, 2);
    byte[] checkpoint = plan.save();

    plan = new ServicePlan(2);
    plan.restore(checkpoint);
    plan.want(wanted, acceptedVersion);
    live.values().forEach(container -> plan.changed(container, now));

    assertThat(after(0)).isEmpty();
    ready(3);
    assertThat(after(PROBATION_MILLIS)).containsExactly("stop 1");
  }

  private void disturb(Random random) {
    int dice = random.nextInt(20);
    int instances = random.nextInt(singleton ? 2 : 5);
    if (dice < 2) {
      want(100 + wanted.number(), instances);
    } else if (dice < 4) {
      want(dice == 2 ? wanted.version() : acceptedVersion, instances);
    } else if (dice == 4) {
      plan.draining(Set.of(node));
      List.copyOf(live.values()).stream()
          .filter(each -> !each.node().equals(node))
          .forEach(each -> end(each.id().number(), ExitCause.DRAINED));
      node += "'";
    } else if (dice < 9 || live.isEmpty()) {
      after(random.nextInt(1500));
    } else {
      long number = List.copyOf(live.keySet()).get(random.nextInt(live.size()));
      if (dice == 9) {
        end(number, ExitCause.EXITED);
      } else {
        advance(number);
      }
    }
    revertIfRejected();
    if (singleton) {
      assertThat(live).hasSizeLessThan(2);
    }
  }

  private void settle() {
    for (int round = 0; round < 50; round++) {
      after(30_000);
      revertIfRejected();
      List.copyOf(live.keySet()).forEach(this::advance);
    }
  }

  private void advance(long number) {
    if (stopped.contains(number)) {
      end(number, ExitCause.KILLED);
    } else {
      ready(number);
    }
  }

  private void revertIfRejected() {
    if (rejected) {
      rejected = false;
      want(acceptedVersion, wanted.spec().services().get(0).instances());
    }
  }

  private void runFirstVersion(int instances) {
    want(1, instances);
    LongStream.rangeClosed(1, instances).forEach(this::ready);
    assertThat(acceptedVersion).isOne();
  }

  private void runFirstVersionWithACheck(int instances) {
    launch =
        LAUNCH.withServing(
            new Serving(List.of("http"), CHECK, Duration.ofMinutes(1), Duration.ZERO, false));
    runFirstVersion(instances);
  }

  private List<String> want(int version, int instances) {
    ServiceSpec service =
        ServiceSpec.of("api", instances, TaskSpec.DEFAULT_SIZE, launch).withSingleton(singleton);
    wanted =
        new Revision(
            wanted == null ? 1 : wanted.number() + 1,
            version,
            Map.of(),
            AppSpec.ofServices("app", List.of(service)));
    plan.want(wanted, acceptedVersion);
    return after(0);
  }

  private List<String> ready(long number) {
    change(number, true, false);
    return after(0);
  }

  private List<String> healthy(long number) {
    change(number, true, true);
    return after(0);
  }

  private void change(long number, boolean ready, boolean healthy) {
    Container was = live.get(number);
    live.put(number, container(number, was.node(), was.ask(), was.task(), ready, healthy, null));
    plan.changed(live.get(number), now);
  }

  private List<String> end(long number, ExitCause cause) {
    Container was = live.remove(number);
    Exit exit = Exit.of(cause, 1, "ended");
    plan.ended(
        container(
            number,
            was.node(),
            was.ask(),
            was.task(),
            was.becameReady(),
            was.becameHealthy(),
            exit),
        now);
    return after(0);
  }

  private List<String> after(long millis) {
    now += millis;
    return plan.reconcile(now).stream().map(this::carryOut).toList();
  }

  private String carryOut(Step step) {
    if (step instanceof Step.Start start) {
      Task task = start.ask().firstTask();
      if (hasRoom) {
        granted++;
        live.put(granted, container(granted, node, start.ask().key(), task, false, false, null));
        plan.changed(live.get(granted), now);
      }
      return "start " + task.index() + " at v" + task.version();
    }
    if (step instanceof Step.Accept accept) {
      acceptedVersion = accept.revision().version();
      plan.want(wanted, acceptedVersion);
      return "accept v" + acceptedVersion;
    }
    if (step instanceof Step.Reject reject) {
      rejected = true;
      return "reject v" + reject.revision().version() + ": " + reject.reason();
    }
    if (step instanceof Step.Retire retire) {
      Container instance = retire.instance();
      long number = instance.id().number();
      if (!declines) {
        stopped.add(number);
        change(number, instance.becameReady(), instance.becameHealthy());
      }
      plan.retirementAnswered(instance, now);
      return "stop " + number;
    }
    return "cancel";
  }

  private Container container(
      long number, String node, String ask, Task task, boolean ready, boolean healthy, Exit exit) {
    return new Container(
        new ContainerId(1, number),
        new AppId(1),
        node,
        TaskSpec.DEFAULT_SIZE,
        ask,
        task,
        1L,
        null,
        ready,
        stopped.contains(number) ? ExitCause.REPLACED : null,
        0,
        exit == null ? null : 1L,
        exit,
        healthy);
  }
}

package io.weft.masters.service;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Canaries;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Launch;
import io.weft.api.Revision;
import io.weft.api.ServiceSpec;
import io.weft.api.Task;
import io.weft.api.TaskSpec;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Two instances of version 1, numbered 1 and 2 and on the node 'a', and an update with canaries.
 * The test plays the ResourceManager.
 */
class CanaryPlanTest {
  private static final long PROBATION_MILLIS = ServiceSpec.DEFAULT_PROBATION.toMillis();
  private static final long DAY_MILLIS = Duration.ofDays(1).toMillis();

  private final Map<Integer, Container> live = new TreeMap<>();
  private final Map<Integer, Ask> granted = new TreeMap<>();
  private ServicePlan plan = new ServicePlan(1);
  private Canaries canaries;
  private String node = "a";
  private boolean hasRoom = true;
  private int revisions;
  private int retries;
  private long now;

  @BeforeEach
  void runFirstVersion() {
    plan.want(revision(1, 2, 0), 0);
    after(0);
    ready(1);
    assertThat(ready(2)).containsExactly("accept v1");
    node = "b";
  }

  @Test
  void theCanaryWaitsBesideTheOldInstancesAndIsThenTheFirstNewOne() {
    assertThat(update(2, 2, 1)).containsExactly("start 0 at v2");
    assertThat(granted.get(3).firstTask().count()).isEqualTo(2);
    ready(3);
    assertThat(after(PROBATION_MILLIS - 1)).isEmpty();
    assertThat(after(1)).containsExactly("accept v2");
    assertThat(after(DAY_MILLIS)).isEmpty();

    assertThat(promote()).containsExactly("stop 1");
    assertThat(end(1, ExitCause.REPLACED)).containsExactly("start 1 at v2");
    ready(4);
    assertThat(after(1000)).containsExactly("stop 2");
    assertThat(end(2, ExitCause.REPLACED)).containsExactly("accept v2");
  }

  @Test
  void canariesBeyondTheCountRunAndAreStoppedAfterThePromotion() {
    assertThat(update(2, 2, 3)).containsExactly("start 0 at v2", "start 1 at v2", "start 2 at v2");
    List.of(3, 4, 5).forEach(this::ready);
    after(PROBATION_MILLIS);

    assertThat(promote()).containsExactly("stop 1", "stop 2");
    end(1, ExitCause.REPLACED);
    assertThat(end(2, ExitCause.REPLACED)).containsExactly("stop 5");
  }

  @ParameterizedTest
  @EnumSource(names = {"EXITED", "NODE_LOST"})
  void aStableInstanceThatEndsIsReplacedByWhatItRan(ExitCause cause) {
    runCanary();

    assertThat(end(1, cause)).containsExactly("start 0 at v1");
    assertThat(granted.get(4).launch()).isEqualTo(granted.get(1).launch());
    assertThat(ready(4)).isEmpty();
  }

  @Test
  void aDrainAndAScaleUpStartTheStableVersionToo() {
    runCanary();

    plan.draining(Set.of("a"));
    assertThat(after(0)).containsExactly("start 0 at v1", "start 1 at v1");
    assertThat(ready(4)).containsExactly("stop 1");
    assertThat(update(2, 3, 1)).containsExactly("start 2 at v1", "accept v2");
  }

  @Test
  void aStableVersionThatFailsDoesNotHoldItsCureUp() {
    end(1, ExitCause.EXITED);
    update(2, 2, 1);
    ready(4);

    assertThat(after(PROBATION_MILLIS)).containsExactly("accept v2");
  }

  @Test
  void aDrainedCanaryMovesAndALostOneWaitsForRoomAndCanBePromoted() {
    runCanary();
    node = "c";
    plan.draining(Set.of("b"));
    assertThat(after(0)).containsExactly("start 0 at v2");
    ready(4);
    assertThat(after(1000)).containsExactly("stop 3");
    end(3, ExitCause.DRAINED);

    hasRoom = false;
    assertThat(end(4, ExitCause.NODE_LOST)).containsExactly("start 0 at v2");
    assertThat(after(DAY_MILLIS)).isEmpty();
    assertThat(promote()).isEmpty();
    assertThat(after(ServiceReconciler.GRANT_TIMEOUT_MILLIS))
        .as("as in any update")
        .containsExactly("stop 1");
  }

  @Test
  void onAFullClusterNoInstanceGivesWayAndTheVersionIsGivenUp() {
    hasRoom = false;
    update(2, 2, 1);

    assertThat(after(ServiceReconciler.GRANT_TIMEOUT_MILLIS)).isEmpty();
    assertThat(after(60_000)).singleElement().asString().startsWith("reject v2: no node had room");
  }

  @Test
  void aCanaryThatCrashesFailsItsVersionAndANewMasterKnowsItsRetries() {
    retries = 1;
    runCanary();
    assertThat(end(3, ExitCause.EXITED)).containsExactly("start 0 at v2");
    byte[] checkpoint = plan.save();

    plan = new ServicePlan(2);
    plan.restore(checkpoint);
    plan.want(canaries);
    live.values().forEach(container -> plan.changed(container, now));

    assertThat(after(0)).isEmpty();
    assertThat(end(4, ExitCause.EXITED)).containsExactly("reject v2: api[0] ended");
  }

  @Test
  void aRollbackOrASecondUpdateStopsOnlyTheCanary() {
    runCanary();

    assertThat(update(3, 2, 1)).containsExactly("stop 3", "start 0 at v3");
    plan.want(revision(1, 2, 0), 1);
    assertThat(after(0)).containsExactly("stop 4");
  }

  private void runCanary() {
    update(2, 2, 1);
    ready(3);
    assertThat(after(PROBATION_MILLIS)).containsExactly("accept v2");
    canaries = new Canaries(canaries.wanted(), canaries.stable(), true);
    plan.want(canaries);
  }

  private List<String> update(int version, int instances, int canary) {
    canaries = new Canaries(revision(version, instances, canary), revision(1, instances, 0), false);
    plan.want(canaries);
    return after(0);
  }

  private List<String> promote() {
    plan.want(new Revision(++revisions, 2, Map.of(), canaries.wanted().spec()), 1);
    return after(0);
  }

  private Revision revision(int version, int instances, int canary) {
    Launch launch = Launch.of("serve", "v" + version).withSecrets(Map.of("KEY", "of v" + version));
    ServiceSpec service =
        ServiceSpec.of("api", instances, TaskSpec.DEFAULT_SIZE, launch)
            .withCanary(canary)
            .withRetries(retries);
    return new Revision(
        ++revisions, version, Map.of(), AppSpec.ofServices("app", List.of(service)));
  }

  private List<String> ready(int number) {
    change(number, live.get(number).node(), true, null, null);
    return after(0);
  }

  private List<String> end(int number, ExitCause cause) {
    Container was = live.get(number);
    change(number, was.node(), was.becameReady(), was.stopCause(), Exit.of(cause, 1, "ended"));
    return after(0);
  }

  private List<String> after(long millis) {
    now += millis;
    return plan.reconcile(now).stream().map(this::carryOut).toList();
  }

  private String carryOut(Step step) {
    if (step instanceof Step.Start start) {
      if (hasRoom) {
        granted.put(granted.size() + 1, start.ask());
        change(granted.size(), node, false, null, null);
      }
      Task task = start.ask().firstTask();
      return "start " + task.index() + " at v" + task.version();
    }
    if (step instanceof Step.Retire retire) {
      Container instance = retire.instance();
      int number = (int) instance.id().number();
      change(number, instance.node(), instance.becameReady(), ExitCause.REPLACED, null);
      plan.retirementAnswered(instance, now);
      return "stop " + number;
    }
    if (step instanceof Step.Reject reject) {
      return "reject v" + reject.revision().version() + ": " + reject.reason();
    }
    return "accept v" + ((Step.Accept) step).revision().version();
  }

  private void change(int number, String on, boolean ready, ExitCause stop, Exit exit) {
    Ask ask = granted.get(number);
    Container container =
        new Container(
            new ContainerId(1, number),
            new AppId(1),
            on,
            ask.resources(),
            ask.key(),
            ask.firstTask(),
            1L,
            null,
            ready,
            stop,
            0,
            exit == null ? null : 1L,
            exit,
            false);
    if (exit == null) {
      live.put(number, container);
      plan.changed(container, now);
    } else {
      live.remove(number);
      plan.ended(container, now);
    }
  }
}

package io.weft.engine.scheduling;

import static io.weft.engine.ClusterDriver.ADMIN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppId;
import io.weft.api.Placement;
import io.weft.api.Sizes;
import io.weft.engine.ClusterDriver;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.Caller;
import io.weft.protocol.report.QueueFileReport;
import io.weft.protocol.report.QueueReport;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Shares, limits and their explanations, and changes to a live cluster. */
class QueuesTest {
  @Test
  void withNoFileUsersShareAlikeHoweverManyAppsTheyHave() {
    ClusterDriver driver = new ClusterDriver("scheduler: fair");
    driver.nodes(1, 1);
    List<AppId> apps =
        Stream.of("ann", "ann", "ann", "b.ob")
            .map(
                user ->
                    driver.ask(
                        driver.submit(user, null, 0, MasterSpec.BATCH), 100, 1, Placement.ANYWHERE))
            .toList();
    driver.nodes(1, 11);

    assertThat(apps).map(driver::held).containsExactly(2, 2, 2, 6);
    assertThat(driver.cluster.reports().queues())
        .map(QueueReport::name)
        .containsExactly("root", "root.ann", "root.b_dot_ob");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      queues: {a: {maximum: 2GiB}}                                | queue-maximum | the queue root.a holds 2 GiB, 2 cpus of its maximum of 2 GiB
      queues: {a: {}}                                             | no-room       | the emptiest node, n1, has only 0 B, 60 cpus free; the queue root.a holds 4 GiB
      {scheduler: capacity, queues: {a: {guarantee: 25%, userLimitFactor: 1}}} | user-limit | ann holds 2 GiB, 2 cpus in root.a, where one user's limit is 1 GiB
      """)
  void aWaitingAskIsExplainedWithNumbers(String file, String code, String words) {
    ClusterDriver driver = new ClusterDriver(file).nodes(1, 4);
    assertThat(driver.why(driver.run("a", 9, 1)))
        .startsWith(code + ": t waits for ")
        .contains(words)
        .hasLineCount(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      queues: {a: {maxRunningApps: 1}}            | the queue root.a already runs 1 of at most 1 apps
      {queues: {a: {}}, maxRunningAppsPerUser: 1} | ann already runs 1 of at most 1 apps
      """)
  void anAppBeyondTheLimitStartsWhenAnotherEnds(String file, String words) {
    ClusterDriver driver = new ClusterDriver(file).nodes(1, 4);
    AppId first = driver.submit("a");
    AppId second = driver.submit("a");
    driver.takeOver();
    assertThat(driver.why(second)).startsWith("running-apps: ").endsWith(words);

    driver.cluster.step(it -> it.kill(ADMIN, first, 0));

    assertThat(driver.cluster.state().app(second).containers().master()).isPresent();
  }

  @Test
  void anAppliedFileOutlivesATakeoverAndABadOneChangesNothing() {
    ClusterDriver driver = new ClusterDriver("queues: {a: {maximum: 1GiB}}").nodes(1, 8);
    AppId app = driver.run("a", 9, 1);

    apply(driver, "{scheduler: capacity, queues: {a: {maximum: 3GiB}}}");
    assertThatThrownBy(() -> apply(driver, "queues:\n  a: {maximum: lots}"))
        .hasMessageStartingWith("queues, line 2: maximum: ");
    driver.takeOver();
    driver.finishOldest(app);

    assertThat(driver.held(app)).isEqualTo(3);
  }

  @ParameterizedTest
  @ValueSource(strings = {"fair", "capacity"})
  void aQueueThatIsNoLongerDeclaredStaysUntilItsAppsEnd(String scheduler) {
    ClusterDriver driver = new ClusterDriver("queues: {old: {}}").nodes(1, 2);
    AppId app = driver.run("old", 9, 1);

    assertThat(apply(driver, "queues: {new: {}}\nscheduler: " + scheduler).warnings())
        .singleElement()
        .asString()
        .startsWith("root.old is no longer declared");
    driver.finishOldest(app);
    assertThat(driver.held(app)).isEqualTo(2);

    driver.cluster.step(it -> it.kill(ADMIN, app, 0));
    driver.elapse(100);
    assertThat(driver.cluster.reports().queues())
        .map(QueueReport::name)
        .containsExactly("root", "root.new");
  }

  @Test
  void anOwnerWhoHasLeftAGroupCannotMoveAnAppIntoItsQueue() {
    ClusterDriver driver =
        new ClusterDriver("queues: {a: {}, b: {submit: {groups: staff}}}").nodes(1, 8);
    AppId app = driver.run("a", 1, 1);
    Caller left = new Caller("ann", List.of(), Caller.Role.USER);
    Caller member = new Caller("ann", List.of("staff"), Caller.Role.USER);

    assertThatThrownBy(() -> driver.cluster.step(it -> it.move(left, app, "b", 0)))
        .hasMessageStartingWith("ann may not submit to the queue root.b");
    assertThat(driver.cluster.step(it -> it.move(member, app, "b", 0)).queue()).isEqualTo("root.b");
  }

  @Test
  void aMovedAppTakesWhatItHoldsAlongAndNeedsAccess() {
    ClusterDriver driver =
        new ClusterDriver("queues: {a: {maximum: 1GiB}, b: {maximum: 3GiB, submit: {users: bob}}}")
            .nodes(1, 8);
    AppId app = driver.run("a", 9, 1);
    Caller owner = new Caller("ann", List.of(), Caller.Role.USER);

    assertThatThrownBy(() -> driver.cluster.step(it -> it.move(owner, app, "b", 0)))
        .hasMessageStartingWith("ann may not submit to the queue root.b");
    assertThatThrownBy(() -> driver.cluster.step(it -> it.move(owner, app, "c", 0)))
        .hasMessageStartingWith("there is no queue 'c'");
    driver.cluster.step(it -> it.move(ADMIN, app, "b", 0));

    assertThat(driver.cluster.reports().queues())
        .map(queue -> queue.allocated().memoryBytes() / Sizes.GIB)
        .containsExactly(3L, 0L, 3L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"fifo", "fair", "capacity"})
  void aRaisedPriorityGetsTheNextRoom(String scheduler) {
    ClusterDriver driver = new ClusterDriver("scheduler: " + scheduler).nodes(1, 1);
    List<AppId> apps =
        List.of(driver.run(null, 1, 1), driver.run(null, 1, 1), driver.run(null, 1, 1));

    driver.cluster.step(it -> it.prioritize(ADMIN, apps.get(2), 1, 0));
    driver.finishOldest(apps.get(0));

    assertThat(apps).map(driver::held).containsExactly(0, 0, 1);
  }

  private static QueueFileReport apply(ClusterDriver driver, String file) {
    return driver.cluster.step(it -> it.applyQueues(ADMIN, ClusterDriver.parse(file), 0));
  }
}

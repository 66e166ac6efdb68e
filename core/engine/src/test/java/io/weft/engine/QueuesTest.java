package io.weft.engine;

import static io.weft.engine.Tenants.ADMIN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppId;
import io.weft.api.Placement;
import io.weft.api.Sizes;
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
    Tenants tenants = new Tenants("scheduler: fair");
    tenants.nodes(1, 1);
    List<AppId> apps =
        Stream.of("ann", "ann", "ann", "b.ob")
            .map(
                user ->
                    tenants.ask(
                        tenants.submit(user, null, 0, MasterSpec.BATCH),
                        100,
                        1,
                        Placement.ANYWHERE))
            .toList();
    tenants.nodes(1, 11);

    assertThat(apps).map(tenants::held).containsExactly(2, 2, 2, 6);
    assertThat(tenants.cluster.reports().queues())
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
    Tenants tenants = new Tenants(file).nodes(1, 4);
    assertThat(tenants.why(tenants.run("a", 9, 1)))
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
    Tenants tenants = new Tenants(file).nodes(1, 4);
    AppId first = tenants.submit("a");
    AppId second = tenants.submit("a");
    tenants.takeOver();
    assertThat(tenants.why(second)).startsWith("running-apps: ").endsWith(words);

    tenants.cluster.step(it -> it.kill(ADMIN, first, 0));

    assertThat(tenants.cluster.state().app(second).containers().master()).isPresent();
  }

  @Test
  void anAppliedFileOutlivesATakeoverAndABadOneChangesNothing() {
    Tenants tenants = new Tenants("queues: {a: {maximum: 1GiB}}").nodes(1, 8);
    AppId app = tenants.run("a", 9, 1);

    apply(tenants, "{scheduler: capacity, queues: {a: {maximum: 3GiB}}}");
    assertThatThrownBy(() -> apply(tenants, "queues:\n  a: {maximum: lots}"))
        .hasMessageStartingWith("queues, line 2: maximum: ");
    tenants.takeOver();
    tenants.finishOldest(app);

    assertThat(tenants.held(app)).isEqualTo(3);
  }

  @ParameterizedTest
  @ValueSource(strings = {"fair", "capacity"})
  void aQueueThatIsNoLongerDeclaredStaysUntilItsAppsEnd(String scheduler) {
    Tenants tenants = new Tenants("queues: {old: {}}").nodes(1, 2);
    AppId app = tenants.run("old", 9, 1);

    assertThat(apply(tenants, "queues: {new: {}}\nscheduler: " + scheduler).warnings())
        .singleElement()
        .asString()
        .startsWith("root.old is no longer declared");
    tenants.finishOldest(app);
    assertThat(tenants.held(app)).isEqualTo(2);

    tenants.cluster.step(it -> it.kill(ADMIN, app, 0));
    tenants.elapse(100);
    assertThat(tenants.cluster.reports().queues())
        .map(QueueReport::name)
        .containsExactly("root", "root.new");
  }

  @Test
  void aMovedAppTakesWhatItHoldsAlongAndNeedsAccess() {
    Tenants tenants =
        new Tenants("queues: {a: {maximum: 1GiB}, b: {maximum: 3GiB, submit: {users: bob}}}")
            .nodes(1, 8);
    AppId app = tenants.run("a", 9, 1);
    Caller owner = new Caller("ann", List.of(), Caller.Role.USER);

    assertThatThrownBy(() -> tenants.cluster.step(it -> it.move(owner, app, "b", 0)))
        .hasMessageStartingWith("ann may not submit to the queue root.b");
    assertThatThrownBy(() -> tenants.cluster.step(it -> it.move(owner, app, "c", 0)))
        .hasMessageStartingWith("there is no queue 'c'");
    tenants.cluster.step(it -> it.move(ADMIN, app, "b", 0));

    assertThat(tenants.cluster.reports().queues())
        .map(queue -> queue.allocated().memoryBytes() / Sizes.GIB)
        .containsExactly(3L, 0L, 3L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"fifo", "fair", "capacity"})
  void aRaisedPriorityGetsTheNextRoom(String scheduler) {
    Tenants tenants = new Tenants("scheduler: " + scheduler).nodes(1, 1);
    List<AppId> apps =
        List.of(tenants.run(null, 1, 1), tenants.run(null, 1, 1), tenants.run(null, 1, 1));

    tenants.cluster.step(it -> it.prioritize(ADMIN, apps.get(2), 1, 0));
    tenants.finishOldest(apps.get(0));

    assertThat(apps).map(tenants::held).containsExactly(0, 0, 1);
  }

  private static QueueFileReport apply(Tenants tenants, String file) {
    return tenants.cluster.step(it -> it.applyQueues(ADMIN, Tenants.parse(file), 0));
  }
}

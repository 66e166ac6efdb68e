package io.weft.engine.decision;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.api.ContainerState;
import io.weft.engine.EngineHarness;
import io.weft.engine.decision.ChangeFeed.Piece;
import io.weft.engine.decision.ChangeFeed.Position;
import io.weft.engine.state.App;
import io.weft.protocol.report.AppUpdate;
import io.weft.protocol.report.ContainerReport;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ChangeFeedTest {
  private static final int TEN_REPORTS = 5000;

  private final EngineHarness cluster = new EngineHarness();
  private final Map<ContainerId, ContainerState> seen = new TreeMap<>();
  private Position position = Position.START;
  private AppId app;

  @BeforeEach
  void runAJob() {
    cluster.join(EngineHarness.node("a", 64));
    app = cluster.submit("job");
    cluster.ask(app, "tasks", 25, EngineHarness.gib(1));
    cluster.step(engine -> engine.follow(cluster.idOf("job")));
  }

  @Test
  void aFollowerGetsTheListInPiecesAndThenOnlyWhatChanged() {
    assertThat(readAll())
        .extracting(update -> update.containers().size())
        .containsExactly(10, 10, 6);

    ContainerId task = cluster.liveTasks(app).get(3).id();
    cluster.start(task);
    cluster.exit(task, 0);

    assertThat(readAll())
        .flatExtracting(AppUpdate::containers)
        .extracting(ContainerReport::id, ContainerReport::state)
        .containsExactly(tuple(task, ContainerState.ENDED));
  }

  @Test
  void whatChangesBehindAListingIsNotMissedAndOnlyTheVeryLastPieceSaysSo() {
    read();
    cluster.kill("job");
    cluster.state().app(app).containers().live().forEach(each -> cluster.exit(each.id(), 137));

    List<AppUpdate> rest = readAll();

    assertThat(seen.values()).hasSize(26).containsOnly(ContainerState.ENDED);
    assertThat(rest).filteredOn(AppUpdate::last).containsExactly(rest.get(rest.size() - 1));
  }

  @Test
  void aFollowerThatHasMissedAForgottenChangeListsAllAgain() {
    ChangeFeed feed = new ChangeFeed();
    App job = cluster.state().app(app);
    Position caughtUp =
        feed.read(
                job,
                Position.START,
                Integer.MAX_VALUE,
                cluster.report(app),
                cluster.reports()::report)
            .next();
    feed.changed(job, cluster.master(app));
    for (int other = 0; other < ChangeFeed.MIN_REMEMBERED; other++) {
      feed.changed(job, new ContainerId(1, 1000 + other));
    }

    Piece piece =
        feed.read(job, caughtUp, Integer.MAX_VALUE, cluster.report(app), cluster.reports()::report);

    assertThat(piece.update().containers()).hasSize(26);
    assertThat(piece.more()).isFalse();
  }

  @Test
  void anAppIsNoLongerFollowedAfterItsLastFollowerHasLeft() {
    cluster.step(engine -> engine.follow(cluster.idOf("job")));
    List<Boolean> published = new ArrayList<>();
    for (int left = 0; left < 2; left++) {
      cluster.step(
          engine -> {
            engine.unfollow(app);
            return engine.tick(0, 0);
          });
      cluster.takeEffects();
      cluster.start(cluster.liveTasks(app).get(left).id());
      published.add(cluster.takeEffects().contains(new Effect.WakeFollowers(app)));
    }

    assertThat(published).containsExactly(true, false);
  }

  private List<AppUpdate> readAll() {
    List<AppUpdate> updates = new ArrayList<>();
    Piece piece;
    do {
      piece = read();
      updates.add(piece.update());
    } while (piece.more());
    return updates;
  }

  private Piece read() {
    Piece piece = cluster.reports().updates(app, position, TEN_REPORTS).orElseThrow();
    position = piece.next();
    piece.update().containers().forEach(each -> seen.put(each.id(), each.state()));
    return piece;
  }
}

package io.weft.simulator;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Launch;
import io.weft.api.Task;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Revisions;
import io.weft.protocol.report.RolloutReport;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/**
 * Checks {@link CanaryWorkload}'s service against what its user has promoted: any other version
 * gets only its canaries, and no good version is reverted for its errors.
 */
final class CanaryPromises {
  /** The argument that marks a version as one that fails too many requests. */
  static final String BAD = "bad";

  private static final String PROMISE = "12: ";

  private final Set<Launch> promoted = new HashSet<>();
  private final Set<String> onceDrained = new HashSet<>();
  private final Timeline time;
  private int canaries;

  CanaryPromises(Timeline time) {
    this.time = time;
  }

  static boolean isBad(AppSpec spec) {
    return launchOf(spec).command().contains(BAD);
  }

  /** Sets how many instances a version may have before its promotion. */
  void allow(int instances) {
    canaries = instances;
  }

  void promoted(AppSpec spec) {
    promoted.add(launchOf(spec));
  }

  /** {@code state} does not have the entry yet. */
  void appended(Entry entry, ClusterState state) {
    if (entry instanceof Entry.DrainChanged drain) {
      onceDrained.add(drain.node());
    } else if (entry instanceof Entry.ContainerGranted grant && grant.askKey() != null) {
      own(state, grant.app()).ifPresent(app -> checkGrant(app, grant));
    } else if (entry instanceof Entry.AppRevised change) {
      own(state, change.app()).ifPresent(app -> checkRevert(app, change.revisions()));
    }
  }

  /** A canary that leaves a draining node serves until its successor is ready. */
  private void checkGrant(App app, Entry.ContainerGranted grant) {
    Ask ask = app.asks().find(requireNonNull(grant.askKey())).orElseThrow().ask();
    if (promoted.contains(ask.launch())) {
      return;
    }
    Task task = ask.firstTask();
    long others =
        app.containers().liveTasks().stream()
            .filter(other -> other.stopCause() == null && !onceDrained.contains(other.node()))
            .filter(other -> requireNonNull(other.task()).version() == task.version())
            .count();
    time.check(
        task.index() < canaries && others < canaries,
        () -> PROMISE + grant.container() + " is one too many of a version that is not promoted");
  }

  private void checkRevert(App app, Revisions next) {
    RolloutReport.Rejection rejection = next.rejection();
    if (rejection != null
        && !rejection.equals(app.revisions().rejection())
        && rejection.reason().contains(" requests (")) {
      time.log(CanaryWorkload.NAME + " is reverted: " + rejection.reason());
      time.check(isBad(app.spec()), () -> PROMISE + "a good version was reverted for its errors");
    }
  }

  private static Optional<App> own(ClusterState state, AppId id) {
    return state.findApp(id).filter(app -> app.spec().name().equals(CanaryWorkload.NAME));
  }

  private static Launch launchOf(AppSpec spec) {
    return spec.services().get(0).launch();
  }
}

package io.weft.engine.apps;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Container;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Refusal;
import io.weft.api.Stdin;
import io.weft.engine.decision.Ledger;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.protocol.FeatureLevel;
import java.util.IntSummaryStatistics;

/**
 * Remembers which jobs may have read standard input. The cluster keeps none of it, so it cannot
 * repeat them.
 */
public final class TaskInput {
  /** Stands for the attempt while none runs. */
  public static final int NO_ATTEMPT = 0;

  private TaskInput() {}

  /** Whether {@link #offer} would record anything. */
  public static boolean isNews(App app, int attempt) {
    Entry.StdinOffered known = app.input();
    return known == null || (known.reader() == NO_ATTEMPT && attempt != NO_ATTEMPT);
  }

  /** Call this before a byte is passed on to the attempt. */
  public static AppId offer(Ledger ledger, App app, int attempt) {
    if (isNews(app, attempt)) {
      ledger.record(new Entry.StdinOffered(app.id(), attempt), app.id());
    }
    return app.id();
  }

  /** The attempt has read nothing, and can read no more. */
  public static AppId noteUnread(Ledger ledger, App app, int attempt) {
    Entry.StdinOffered known = app.input();
    if (known != null && known.reader() == attempt) {
      ledger.record(new Entry.StdinOffered(app.id(), NO_ATTEMPT), app.id());
    }
    return app.id();
  }

  /**
   * Refuses input while it would keep a job off an older node, so that {@code weft run} can submit
   * the job without it. A task on a terminal cannot do without, and needs only one newer node.
   */
  static void requireNode(AppSpec spec, ClusterState state) {
    if (spec.stdin() == null) {
      return;
    }
    IntSummaryStatistics levels =
        state.nodes().stream()
            .filter(node -> !node.isLost())
            .mapToInt(node -> node.profile().version().featureLevel())
            .summaryStatistics();
    boolean isTerminal = spec.stdin() == Stdin.TERMINAL;
    if (levels.getCount() > 0
        && (isTerminal ? levels.getMax() : levels.getMin()) < FeatureLevel.STDIN) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "'stdin' needs feature level %d; upgrade %s node first"
              .formatted(FeatureLevel.STDIN, isTerminal ? "a" : "every"));
    }
  }

  /** The spec of a rerun, which has no client to stream its input. */
  static AppSpec specToRerun(App app) {
    if (app.spec().stdin() == Stdin.TERMINAL) {
      throw new Refusal(
          Refusal.Kind.CONFLICT, app.id() + " needs a terminal; repeat its 'weft run -t'");
    }
    if (mayNeedInput(app)) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          app.id()
              + " was given standard input, which the cluster does not keep; repeat its 'weft run' with that input");
    }
    return app.spec().withoutStdin();
  }

  /** A task that never started has not shown that it leaves piped data unread. */
  private static boolean mayNeedInput(App app) {
    Entry.StdinOffered input = app.input();
    return input != null
        && (input.reader() != NO_ATTEMPT
            || (app.spec().stdin() == Stdin.PIPE
                && app.containers().all().stream().noneMatch(TaskInput::isTaskThatRan)));
  }

  private static boolean isTaskThatRan(Container container) {
    Exit exit = container.exit();
    return container.task() != null
        && container.pid() != null
        && (exit == null || exit.cause() != ExitCause.LAUNCH_FAILED);
  }
}

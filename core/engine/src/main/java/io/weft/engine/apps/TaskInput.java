package io.weft.engine.apps;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Refusal;
import io.weft.api.Stdin;
import io.weft.engine.decision.Ledger;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.protocol.FeatureLevel;

/**
 * Remembers which jobs had standard input. The cluster keeps none of it, so it cannot repeat them.
 */
public final class TaskInput {
  private TaskInput() {}

  /** Call this before the first byte is passed on. */
  public static AppId offer(Ledger ledger, App app) {
    if (!app.hadInput()) {
      ledger.record(new Entry.StdinOffered(app.id()), app.id());
    }
    return app.id();
  }

  /**
   * Refuses a job that would wait for the upgrade of a node, so that {@code weft run} can submit it
   * without its input.
   */
  static void requireNode(AppSpec spec, ClusterState state) {
    if (spec.stdin() != null
        && state.nodes().stream()
                .filter(node -> !node.isLost())
                .mapToInt(node -> node.profile().version().featureLevel())
                .max()
                .orElse(FeatureLevel.STDIN)
            < FeatureLevel.STDIN) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "'stdin' needs feature level "
              + FeatureLevel.STDIN
              + ", which no node has; upgrade a node first");
    }
  }

  /** The spec of a rerun, which has no client to stream its input. */
  static AppSpec specToRerun(App app) {
    if (app.spec().stdin() == Stdin.TERMINAL) {
      throw new Refusal(
          Refusal.Kind.CONFLICT, app.id() + " needs a terminal; repeat its 'weft run -t'");
    }
    if (app.hadInput()) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          app.id()
              + " was given standard input, which the cluster does not keep; repeat its 'weft run' with that input");
    }
    return app.spec().withoutStdin();
  }
}

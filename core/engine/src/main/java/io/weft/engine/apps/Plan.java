package io.weft.engine.apps;

import io.weft.api.AppSpec;
import io.weft.engine.state.App;
import io.weft.protocol.report.SubmitReport;
import java.util.List;
import java.util.Map;

/**
 * A change to an app that has passed every check. Nothing is changed before {@link #carryOut},
 * which a dry run never calls.
 *
 * @param replaced the services whose instances the change replaces
 * @param canaries by service, the canaries that run until the change is promoted
 */
record Plan(
    SubmitReport reply,
    String owner,
    AppSpec spec,
    String queue,
    List<String> replaced,
    Map<String, Integer> canaries,
    Runnable recording) {
  static Plan nothing(App app, SubmitReport reply) {
    return new Plan(reply, app.user(), app.spec(), app.queue(), List.of(), Map.of(), () -> {});
  }

  SubmitReport carryOut() {
    recording.run();
    return reply;
  }
}

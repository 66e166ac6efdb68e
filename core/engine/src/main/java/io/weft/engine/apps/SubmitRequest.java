package io.weft.engine.apps;

import io.weft.api.AppSpec;
import io.weft.engine.state.Entry;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.Caller;
import org.jspecify.annotations.Nullable;

/**
 * A request to run an app. Repeating the request with the same idempotency key returns the same
 * app.
 */
public record SubmitRequest(
    Caller caller,
    AppSpec spec,
    MasterSpec master,
    @Nullable String idempotencyKey,
    Entry.@Nullable Origin rerunOf,
    Entry.@Nullable ScheduledRun scheduled) {
  public SubmitRequest(
      Caller caller, AppSpec spec, MasterSpec master, @Nullable String idempotencyKey) {
    this(caller, spec, master, idempotencyKey, null, null);
  }
}

package io.weft.engine;

import io.weft.api.AppSpec;
import io.weft.api.scheduler.Submission;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.Caller;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A request to run an app. Repeating it with the same key returns the app that it made. */
public record SubmitRequest(
    Caller caller, AppSpec spec, MasterSpec master, @Nullable String idempotencyKey)
    implements Submission {
  @Override
  public String user() {
    return caller.user();
  }

  @Override
  public List<String> groups() {
    return caller.groups();
  }

  @Override
  public Optional<String> requestedQueue() {
    return Optional.ofNullable(spec.queue());
  }
}

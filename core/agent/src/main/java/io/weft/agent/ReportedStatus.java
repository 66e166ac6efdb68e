package io.weft.agent;

import io.weft.api.ContainerId;
import io.weft.api.Endpoint;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Usage;
import io.weft.protocol.session.NodeEvent;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reports one container's events, and keeps the latest ones so that a new session can repeat them.
 */
public final class ReportedStatus {
  /**
   * An unchanged sample is sent once more after this many repeats, so that the ResourceManager sees
   * that the container's cpus are idle.
   */
  private static final int REPEATS_UNTIL_IDLE = 20;

  private final ContainerId id;
  private final Consumer<NodeEvent> reporter;
  private @Nullable NodeEvent started;
  private @Nullable NodeEvent ready;
  private @Nullable NodeEvent sampled;
  private @Nullable NodeEvent stuck;
  private @Nullable NodeEvent delayed;
  private @Nullable NodeEvent ended;
  private long repeats;

  public ReportedStatus(ContainerId id, Consumer<NodeEvent> reporter) {
    this.id = id;
    this.reporter = reporter;
  }

  public static Exit failureToStart(int code, String cause) {
    return Exit.of(ExitCause.LAUNCH_FAILED, code, "could not start: " + cause);
  }

  public boolean hasEnded() {
    return ended != null;
  }

  public void started(long pid, @Nullable Endpoint endpoint) {
    started = report(new NodeEvent.Started(id, pid, endpoint));
  }

  public void ready() {
    if (!hasEnded()) {
      ready = report(new NodeEvent.Ready(id, false));
    }
  }

  /** Reports that the container is ready, and has kept passing its check. */
  public void healthy() {
    if (!hasEnded()) {
      ready = report(new NodeEvent.Ready(id, true));
    }
  }

  public void sampled(Usage usage) {
    NodeEvent sample = new NodeEvent.Sampled(id, usage);
    repeats = sample.equals(sampled) ? repeats + 1 : 0;
    if (!hasEnded() && (repeats == 0 || repeats == REPEATS_UNTIL_IDLE)) {
      sampled = report(sample);
    }
  }

  public void stuck(String reason) {
    stuck = report(new NodeEvent.Stuck(id, reason));
  }

  /** Each new reason is reported once. */
  public void uploadDelayed(String reason) {
    NodeEvent event = new NodeEvent.UploadDelayed(id, reason);
    if (!hasEnded() && !event.equals(delayed)) {
      delayed = report(event);
    }
  }

  public void ended(Exit exit) {
    if (!hasEnded()) {
      stuck = null;
      delayed = null;
      sampled = null;
      ended = report(new NodeEvent.Ended(id, exit));
    }
  }

  public List<NodeEvent> history() {
    List<NodeEvent> events =
        Stream.of(started, ready, sampled, stuck, delayed, ended).filter(Objects::nonNull).toList();
    return events.isEmpty() ? List.of(new NodeEvent.Preparing(id)) : events;
  }

  private NodeEvent report(NodeEvent event) {
    reporter.accept(event);
    return event;
  }
}

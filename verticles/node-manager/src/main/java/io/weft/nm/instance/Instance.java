package io.weft.nm.instance;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.weft.api.Durations;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.HealthCheck;
import io.weft.api.Refusal;
import io.weft.cluster.host.DiskTask;
import io.weft.container.link.ToContainer;
import io.weft.container.link.ToNode;
import io.weft.nm.launch.LaunchFailure;
import io.weft.nm.launch.LaunchInfo;
import io.weft.nm.store.InstanceRecord;
import io.weft.protocol.bus.InstanceReply;
import io.weft.protocol.bus.InstanceRequest;
import io.weft.protocol.document.IoErrors;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Watches one running container that serves, and carries a verticle's messages. Use it on the
 * node's context.
 */
public final class Instance {
  private static final Logger LOG = LoggerFactory.getLogger(Instance.class);

  /**
   * A request may be waiting for the instance, so the pauses between its first checks are short.
   */
  private static final long FIRST_PAUSE_MILLIS = 10;

  /** Each pause during a start is a tenth longer than the last, up to this. */
  private static final long STARTUP_CHECK_MILLIS = 100;

  /** A check by command starts a process, so its pauses during a start grow to this. */
  private static final long STARTUP_COMMAND_MILLIS = 1000;

  private static final long PING_MILLIS = 3000;
  private static final int MAX_MISSED_PINGS = 10;

  /** Is notified of the results of an instance's checks. */
  public interface Listener {
    void ready();

    /**
     * Since it became ready, the instance has passed as many checks in a row as it is allowed to
     * fail.
     */
    void healthy();

    /** The container should be stopped, and reported with this exit. */
    void failed(Exit verdict);
  }

  /** Receives the replies to an {@link InstanceRequest}. */
  public interface ReplyHandler {
    void onReply(InstanceReply reply);

    /** The container has gone, and may or may not have acted. */
    void onLost();
  }

  private final Vertx vertx;
  private final InstanceRecord record;
  private final Listener listener;
  private final Prober.Probe check;
  private final @Nullable LinkServer link;
  private final long startTimer;
  private String lastFailure = "its start had not completed";
  private Runnable onFirstMessage = () -> {};
  private boolean checking;
  private boolean ready;
  private boolean watching = true;
  private boolean healthy;
  private long startupPauseMillis;
  private int passedChecks;
  private int failedChecks;
  private int missedPings;

  Instance(
      Vertx vertx,
      InstanceRecord record,
      Listener listener,
      Prober.Probe check,
      Function<Consumer<ToNode>, LinkServer> links) {
    this.vertx = vertx;
    this.record = record;
    this.listener = listener;
    this.check = check;
    this.startupPauseMillis =
        record.rules().checksByCommand() ? STARTUP_CHECK_MILLIS : FIRST_PAUSE_MILLIS;
    this.link = record.bus() == null ? null : links.apply(this::onMessage);
    this.startTimer =
        vertx.setTimer(record.rules().startTimeout().toMillis(), due -> onStartTimeout());
  }

  public Duration stopGrace() {
    return record.rules().stopGrace();
  }

  public boolean isVerticle() {
    return link != null;
  }

  /**
   * Ends the checks, and asks a connected verticle to stop. Returns true if the verticle was asked,
   * in which case it needs no signal.
   */
  public boolean askToStop() {
    watching = false;
    check.cancel();
    return link != null && link.send(new ToContainer.Stop());
  }

  /**
   * Passes a request on to the verticle, and returns the action that closes the request. Throws a
   * {@link Refusal} if the request was not passed on.
   */
  public Runnable request(InstanceRequest request, ReplyHandler replies) {
    if (link == null || !watching) {
      throw Refusal.unavailable("the container is stopping, or runs no verticle");
    }
    return link.request(request, replies);
  }

  void begin(LaunchInfo info, WorkerExecutor workers) {
    if (link == null) {
      beginChecks();
    } else {
      onFirstMessage = () -> removeBootFile(info.containerDir(), workers);
      link.listen(info.containerDir(), info.account(), workers)
          .onFailure(cause -> fail(LaunchFailure.exitFor(cause)));
    }
  }

  Optional<LinkServer> link() {
    return Optional.ofNullable(link);
  }

  void close() {
    watching = false;
    vertx.cancelTimer(startTimer);
    link().ifPresent(LinkServer::close);
  }

  /**
   * A NodeManager of version 1 gave a JVM its secrets in a file. A JVM that speaks on its link has
   * read that file.
   */
  private static void removeBootFile(Path containerDir, WorkerExecutor workers) {
    DiskTask removal = () -> Files.deleteIfExists(containerDir.resolve("boot"));
    removal
        .runOn(workers)
        .onFailure(cause -> LOG.warn("cannot remove {}", IoErrors.describe(cause)));
  }

  private void onMessage(ToNode message) {
    onFirstMessage.run();
    onFirstMessage = () -> {};
    missedPings = 0;
    if (message instanceof ToNode.Deployed && !checking) {
      beginChecks();
      after(PING_MILLIS, this::ping);
    }
  }

  private void beginChecks() {
    checking = true;
    runCheck();
  }

  private void runCheck() {
    check.run().onComplete(passed -> onCheckPassed(), this::onCheckFailed);
  }

  private void onCheckPassed() {
    HealthCheck rules = record.rules().check();
    failedChecks = 0;
    if (!ready && watching) {
      ready = true;
      vertx.cancelTimer(startTimer);
      listener.ready();
    } else if (!healthy && watching && rules != null && ++passedChecks >= rules.failures()) {
      healthy = true;
      listener.healthy();
    }
    if (rules != null) {
      after(rules.every().toMillis(), this::runCheck);
    }
  }

  private void onCheckFailed(Throwable cause) {
    HealthCheck rules = requireNonNull(record.rules().check());
    lastFailure = IoErrors.describe(cause);
    passedChecks = 0;
    if (ready && ++failedChecks >= rules.failures()) {
      kill("failed its check " + failedChecks + " times in a row: " + lastFailure);
    }
    startupPauseMillis =
        rules.runsCommand()
            ? Math.min(2 * startupPauseMillis, STARTUP_COMMAND_MILLIS)
            : Math.min(startupPauseMillis + startupPauseMillis / 10, STARTUP_CHECK_MILLIS);
    after(ready ? rules.every().toMillis() : startupPauseMillis, this::runCheck);
  }

  /**
   * Missed pings are counted and not timed, so that a pause of this NodeManager fails no instance.
   */
  private void ping() {
    if (++missedPings > MAX_MISSED_PINGS) {
      kill(
          "was blocked or frozen for "
              + Durations.format(Duration.ofMillis(PING_MILLIS * MAX_MISSED_PINGS)));
    }
    requireNonNull(link).send(new ToContainer.Ping());
    after(PING_MILLIS, this::ping);
  }

  private void onStartTimeout() {
    fail(
        Exit.of(
            ExitCause.TIMED_OUT,
            Exit.CODE_TIMED_OUT,
            "was not ready within "
                + Durations.format(record.rules().startTimeout())
                + ": "
                + lastFailure));
  }

  private void kill(String reason) {
    fail(Exit.of(ExitCause.KILLED, Exit.CODE_KILLED, reason));
  }

  private void fail(Exit verdict) {
    if (watching) {
      watching = false;
      listener.failed(verdict);
    }
  }

  private void after(long millis, Runnable action) {
    if (watching) {
      vertx.setTimer(
          millis,
          due -> {
            if (watching) {
              action.run();
            }
          });
    }
  }
}

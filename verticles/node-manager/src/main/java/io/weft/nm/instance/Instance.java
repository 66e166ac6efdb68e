package io.weft.nm.instance;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.weft.api.Durations;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.HealthCheck;
import io.weft.api.Refusal;
import io.weft.container.link.ToContainer;
import io.weft.container.link.ToNode;
import io.weft.nm.launch.ContainerProcess;
import io.weft.nm.launch.LaunchFailure;
import io.weft.nm.store.InstanceRecord;
import io.weft.protocol.bus.InstanceReply;
import io.weft.protocol.bus.InstanceRequest;
import io.weft.protocol.document.IoErrors;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Watches one running container that serves, and carries a verticle's messages. Use it on the
 * node's context.
 */
public final class Instance {
  private static final long EAGER_CHECK_MILLIS = 100;
  private static final long PING_MILLIS = 3000;
  private static final int MAX_MISSED_PINGS = 10;

  /** The container, as what watches it sees it. */
  public interface Owner {
    void ready();

    /** Since it became ready, it has passed as many checks in a row as it may fail. */
    void healthy();

    /** It should be stopped, and reported with this exit. */
    void failed(Exit verdict);
  }

  /** Whoever waits for the answers to an inquiry. */
  public interface Inquirer {
    void found(InstanceReply finding);

    /** The container has gone, and may or may not have acted. */
    void lost();
  }

  private final Vertx vertx;
  private final InstanceRecord record;
  private final Owner owner;
  private final Supplier<Future<?>> check;
  private final @Nullable LinkServer link;
  private final long startTimer;
  private String obstacle = "its start had not completed";
  private boolean checking;
  private boolean ready;
  private boolean watching = true;
  private boolean healthy;
  private int passedChecks;
  private int failedChecks;
  private int missedPings;

  Instance(
      Vertx vertx,
      InstanceRecord record,
      Owner owner,
      Supplier<Future<?>> check,
      Function<Consumer<ToNode>, LinkServer> links) {
    this.vertx = vertx;
    this.record = record;
    this.owner = owner;
    this.check = check;
    this.link = record.bus() == null ? null : links.apply(this::hear);
    this.startTimer =
        vertx.setTimer(record.rules().startTimeout().toMillis(), due -> giveUpStart());
  }

  public Duration stopGrace() {
    return record.rules().stopGrace();
  }

  public boolean isVerticle() {
    return link != null;
  }

  /** Ends its checks. Returns whether it has been asked to stop, so that it needs no signal. */
  public boolean askToStop() {
    watching = false;
    return link != null && link.send(new ToContainer.Stop());
  }

  /** Returns what ends the inquiry, or throws a {@link Refusal} if it was not passed on. */
  public Runnable inquire(InstanceRequest inquiry, Inquirer inquirer) {
    if (link == null || !watching) {
      throw Refusal.unavailable("the container is stopping, or runs no verticle");
    }
    return link.inquire(inquiry, inquirer);
  }

  void begin(ContainerProcess.Facts facts, WorkerExecutor workers) {
    if (link == null) {
      beginChecks();
    } else {
      link.listen(facts.folder(), facts.account(), workers)
          .onFailure(cause -> fail(LaunchFailure.exitFor(cause)));
    }
  }

  Optional<LinkServer> link() {
    return Optional.ofNullable(link);
  }

  boolean isOn(String bus) {
    return bus.equals(record.bus());
  }

  void close() {
    watching = false;
    vertx.cancelTimer(startTimer);
    link().ifPresent(LinkServer::close);
  }

  private void hear(ToNode message) {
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
    check.get().onComplete(passed -> pass(), this::miss);
  }

  private void pass() {
    HealthCheck rules = record.rules().check();
    failedChecks = 0;
    if (!ready && watching) {
      ready = true;
      vertx.cancelTimer(startTimer);
      owner.ready();
    } else if (!healthy && watching && rules != null && ++passedChecks >= rules.failures()) {
      healthy = true;
      owner.healthy();
    }
    if (rules != null) {
      after(rules.every().toMillis(), this::runCheck);
    }
  }

  private void miss(Throwable cause) {
    HealthCheck rules = requireNonNull(record.rules().check());
    obstacle = IoErrors.describe(cause);
    passedChecks = 0;
    if (ready && ++failedChecks >= rules.failures()) {
      fail(
          Exit.of(
              ExitCause.KILLED,
              Exit.CODE_KILLED,
              "failed its check " + failedChecks + " times in a row: " + obstacle));
    }
    after(ready ? rules.every().toMillis() : EAGER_CHECK_MILLIS, this::runCheck);
  }

  /** Counted and not timed, so that a pause of this NodeManager condemns nobody. */
  private void ping() {
    if (++missedPings > MAX_MISSED_PINGS) {
      fail(
          Exit.of(
              ExitCause.KILLED,
              Exit.CODE_KILLED,
              "was blocked or frozen for "
                  + Durations.format(Duration.ofMillis(PING_MILLIS * MAX_MISSED_PINGS))));
    }
    requireNonNull(link).send(new ToContainer.Ping());
    after(PING_MILLIS, this::ping);
  }

  private void giveUpStart() {
    fail(
        Exit.of(
            ExitCause.TIMED_OUT,
            Exit.CODE_TIMED_OUT,
            "was not ready within "
                + Durations.format(record.rules().startTimeout())
                + ": "
                + obstacle));
  }

  private void fail(Exit verdict) {
    if (watching) {
      watching = false;
      owner.failed(verdict);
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

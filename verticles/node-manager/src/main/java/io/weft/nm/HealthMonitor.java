package io.weft.nm;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.weft.nm.isolation.CgroupsUnavailableException;
import io.weft.nm.isolation.Isolation;
import io.weft.nm.store.NodeFolder;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.session.NodeEvent;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a node's checks periodically, and reports each change. Use it on the node's context. */
final class HealthMonitor {
  private static final Logger LOG = LoggerFactory.getLogger(HealthMonitor.class);
  private static final String DISK = "disk";
  private static final String CGROUPS = "cgroup";
  private static final Duration DISK_PERIOD = Duration.ofSeconds(2);
  private static final Duration DISK_TIMEOUT = Duration.ofSeconds(30);

  /**
   * {@link io.weft.nm.files.DiskGuard} gets this many rounds to make room, before all containers
   * are evicted.
   */
  private static final int DISK_ROUNDS_BEFORE_EVICTION = 5;

  private final Map<String, String> problems = new TreeMap<>();
  private final Vertx vertx;
  private final WorkerExecutor workers;
  private final HealthChecks checks;
  private final Consumer<NodeEvent> reporter;
  private long badDiskRounds;

  HealthMonitor(Vertx vertx, String node, HealthChecks checks, Consumer<NodeEvent> reporter) {
    this.vertx = vertx;
    this.workers = vertx.createSharedWorkerExecutor("weft-health-" + node, 3, 1, TimeUnit.HOURS);
    this.checks = checks;
    this.reporter = reporter;
  }

  /** Completes after the first round, so that an unhealthy node never joins as a healthy one. */
  Future<?> start(NodeFolder folder, Isolation isolation, Runnable freeSpace) {
    Callable<Optional<String>> disks =
        () -> checks.checkDisk(folder.root()).or(() -> checks.checkDisk(folder.work()));
    Callable<Optional<String>> cgroups =
        () -> {
          isolation.repair();
          return Optional.empty();
        };
    return Future.all(
        repeat(CGROUPS, cgroups, DISK_PERIOD, DISK_TIMEOUT, () -> {}),
        repeat(DISK, disks, DISK_PERIOD, DISK_TIMEOUT, freeSpace),
        checks.script().isEmpty()
            ? Future.succeededFuture()
            : repeat(
                "script",
                checks::runScript,
                checks.every(),
                checks.timeout().multipliedBy(2),
                () -> {}));
  }

  /**
   * Records a problem that a launch has found between two checks. The next check that passes clears
   * the problem.
   */
  void onCgroupsUnavailable(CgroupsUnavailableException problem) {
    record(CGROUPS, problem.getMessage());
  }

  NodeEvent.Checked status() {
    boolean diskMayRecover =
        problems.keySet().equals(Set.of(DISK)) && badDiskRounds <= DISK_ROUNDS_BEFORE_EVICTION;
    return new NodeEvent.Checked(
        problems.isEmpty() ? null : String.join("; ", problems.values()),
        checks.evicts() && !diskMayRecover,
        problems.containsKey(DISK));
  }

  /** A check that hangs is a problem too, and is not started again until it has returned. */
  private Future<?> repeat(
      String name,
      Callable<Optional<String>> check,
      Duration period,
      Duration timeout,
      Runnable remedy) {
    Future<Optional<String>> result =
        workers
            .executeBlocking(check, false)
            .otherwise(cause -> Optional.of(IoErrors.describe(cause)));
    result.onComplete(
        done ->
            vertx.setTimer(period.toMillis(), due -> repeat(name, check, period, timeout, remedy)));
    return result
        .timeout(timeout.toMillis(), TimeUnit.MILLISECONDS)
        .otherwise(
            timedOut -> {
              // The check hangs, so there may be no further round to count.
              badDiskRounds += name.equals(DISK) ? DISK_ROUNDS_BEFORE_EVICTION : 0;
              return Optional.of("its " + name + " does not answer");
            })
        .onSuccess(
            problem -> {
              record(name, problem.orElse(null));
              problem.ifPresent(found -> remedy.run());
            });
  }

  private void record(String name, @Nullable String problem) {
    NodeEvent.Checked before = status();
    problems.compute(name, (same, earlier) -> problem);
    if (name.equals(DISK)) {
      badDiskRounds = problem == null ? 0 : badDiskRounds + 1;
    }
    NodeEvent.Checked now = status();
    if (!now.equals(before)) {
      if (now.problem() == null) {
        LOG.info("this node is healthy again");
      } else {
        LOG.warn("this node is unhealthy: {}", now.problem());
      }
      reporter.accept(now);
    }
  }
}

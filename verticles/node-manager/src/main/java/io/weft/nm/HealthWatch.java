package io.weft.nm;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.weft.nm.process.NodeFolder;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.session.NodeEvent;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a node's checks again and again, and reports each change. Use it on the node's context. */
final class HealthWatch {
  private static final Logger LOG = LoggerFactory.getLogger(HealthWatch.class);
  private static final Duration DISK_PERIOD = Duration.ofSeconds(2);
  private static final Duration DISK_PATIENCE = Duration.ofSeconds(30);

  private final Map<String, String> problems = new TreeMap<>();
  private final Vertx vertx;
  private final WorkerExecutor workers;
  private final HealthChecks checks;
  private final Consumer<NodeEvent> reporter;

  HealthWatch(Vertx vertx, String node, HealthChecks checks, Consumer<NodeEvent> reporter) {
    this.vertx = vertx;
    this.workers = vertx.createSharedWorkerExecutor("weft-health-" + node, 2, 1, TimeUnit.HOURS);
    this.checks = checks;
    this.reporter = reporter;
  }

  /** Completes after the first round, so that a sick node never joins as a healthy one. */
  Future<?> start(NodeFolder folder, Runnable freeSpace) {
    Callable<Optional<String>> disks =
        () -> checks.checkDisk(folder.root()).or(() -> checks.checkDisk(folder.work()));
    return Future.all(
        repeat("disk", disks, DISK_PERIOD, DISK_PATIENCE, freeSpace),
        checks.script().isEmpty()
            ? Future.succeededFuture()
            : repeat(
                "script",
                checks::runScript,
                checks.every(),
                checks.timeout().multipliedBy(2),
                () -> {}));
  }

  NodeEvent.Checked status() {
    return new NodeEvent.Checked(
        problems.isEmpty() ? null : String.join("; ", problems.values()), checks.evicts());
  }

  /** A check that hangs is a problem too, and is not begun again until it has returned. */
  private Future<?> repeat(
      String name,
      Callable<Optional<String>> check,
      Duration pause,
      Duration patience,
      Runnable remedy) {
    Future<Optional<String>> result =
        workers
            .executeBlocking(check, false)
            .otherwise(cause -> Optional.of(IoErrors.describe(cause)));
    result.onComplete(
        done ->
            vertx.setTimer(pause.toMillis(), due -> repeat(name, check, pause, patience, remedy)));
    return result
        .timeout(patience.toMillis(), TimeUnit.MILLISECONDS)
        .otherwise(Optional.of("its " + name + " does not answer"))
        .onSuccess(
            problem -> {
              note(name, problem.orElse(null));
              problem.ifPresent(found -> remedy.run());
            });
  }

  private void note(String name, @Nullable String problem) {
    if (!Objects.equals(
        problem, problem == null ? problems.remove(name) : problems.put(name, problem))) {
      NodeEvent.Checked now = status();
      if (now.problem() == null) {
        LOG.info("this node is healthy again");
      } else {
        LOG.warn("this node is unhealthy: {}", now.problem());
      }
      reporter.accept(now);
    }
  }
}

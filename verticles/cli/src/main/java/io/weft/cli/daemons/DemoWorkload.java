package io.weft.cli.daemons;

import io.vertx.core.Future;
import io.weft.api.AppId;
import io.weft.api.Refusal;
import io.weft.cli.client.Connection;
import io.weft.cli.client.LocalFiles;
import io.weft.cli.client.Submission;
import io.weft.cli.terminal.Terminal;
import io.weft.cluster.host.Disk;
import io.weft.protocol.document.Documents;
import io.weft.protocol.document.SpecFormat;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;

/**
 * Keeps the cluster of {@code weft dev --demo} busy. Each spec in a folder is submitted again soon
 * after its app has ended.
 */
final class DemoWorkload implements AutoCloseable {
  private static final long INTERVAL_SECONDS = 3;

  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(work -> new Thread(work, "weft-demo"));
  private final Map<Path, AppId> latest = new ConcurrentHashMap<>();
  private final Deque<Path> specs;
  private final Connection cluster;
  private final Terminal terminal;

  DemoWorkload(Path folder, Connection cluster, Terminal terminal) throws IOException {
    this.specs = new ArrayDeque<>(new TreeSet<>(Disk.list(folder)));
    this.cluster = cluster;
    this.terminal = terminal;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The timer runs until close().
  DemoWorkload start() {
    // The specs of the longest-lived apps sort first, and are submitted at once.
    timer.execute(() -> IntStream.range(0, specs.size() / 2).forEach(early -> submitNext()));
    timer.scheduleWithFixedDelay(
        this::submitNext, INTERVAL_SECONDS, INTERVAL_SECONDS, TimeUnit.SECONDS);
    return this;
  }

  /** Kills the demo's apps, which would otherwise come back with the next {@code weft dev}. */
  @Override
  public void close() throws InterruptedException, TimeoutException {
    timer.shutdown();
    timer.awaitTermination(INTERVAL_SECONDS, TimeUnit.SECONDS);
    Future.join(latest.values().stream().map(app -> cluster.api().kill(app.toString())).toList())
        .otherwiseEmpty()
        .await(INTERVAL_SECONDS, TimeUnit.SECONDS);
  }

  private void submitNext() {
    Path file = specs.poll();
    if (file == null) {
      return;
    }
    try {
      AppId app = latest.get(file);
      if (app == null || cluster.call(api -> api.app(app.toString(), null)).state().isFinal()) {
        LocalFiles local = new LocalFiles(file.resolveSibling(""), terminal);
        latest.put(
            file,
            new Submission(cluster, SpecFormat.read(Documents.read(file), "demo", local), local)
                .submit()
                .id());
      }
      specs.add(file);
    } catch (Refusal refusal) {
      terminal.notice("the demo leaves out " + file.getFileName() + ": " + refusal.getMessage());
    }
  }
}

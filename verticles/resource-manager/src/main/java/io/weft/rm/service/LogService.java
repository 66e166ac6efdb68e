package io.weft.rm.service;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.Refusal;
import io.weft.engine.query.ContainerLocation;
import io.weft.engine.query.LogLocation;
import io.weft.engine.state.AppLogs;
import io.weft.engine.state.ClusterState;
import io.weft.protocol.logs.LogChunk;
import io.weft.protocol.logs.LogStream;
import io.weft.protocol.logs.LogTail;
import io.weft.rm.blobs.LogArchive;
import io.weft.rm.state.ReplicatedState;
import io.weft.sdk.internal.LogCalls;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/** Reads a container's log: from its node until it has been collected, and then from a bundle. */
public final class LogService {
  /**
   * One log that a user reads.
   *
   * @param printed the offset up to which an attached reader has printed the log, or else 0
   */
  public record Log(AppRequest app, ContainerId container, LogStream stream, long printed) {}

  private final ReplicatedState state;
  private final LogArchive archive;
  private final NodeClient nodes;

  LogService(ReplicatedState state, LogArchive archive, NodeClient nodes) {
    this.state = state;
    this.archive = archive;
    this.nodes = nodes;
  }

  /** Reads one chunk of at most {@code limit} bytes. */
  public Future<LogChunk> read(Log log, long offset, long limit) {
    return read(log, offset, (int) Math.min(limit, LogChunk.MAX_BYTES), true);
  }

  /**
   * Finds a log's last lines, and holds about {@code limit} bytes at most meanwhile. The search
   * stops early once {@code wanted} is false.
   */
  public Future<LogTail> findTail(Log log, long lines, long limit, BooleanSupplier wanted) {
    return read(log, Long.MAX_VALUE, 0)
        .compose(
            end ->
                Future.future(
                    found ->
                        search(log, new LogTail(end.logLength(), lines, limit), wanted, found)));
  }

  private void search(Log log, LogTail tail, BooleanSupplier wanted, Promise<LogTail> found) {
    if (tail.isFound()) {
      found.complete(tail);
    } else if (!wanted.getAsBoolean()) {
      found.fail(Refusal.unavailable("the reader has left"));
    } else {
      read(log, tail.nextOffset(), tail.nextBytes())
          .onComplete(
              block -> {
                tail.accept(block);
                search(log, tail, wanted, found);
              },
              found::fail);
    }
  }

  /** A node removes a log once it is collected, which may happen between the two looks for it. */
  private Future<LogChunk> read(Log log, long offset, int maxBytes, boolean mayLookAgain) {
    return state
        .read(reports -> locate(reports.state(), log))
        .compose(
            where ->
                find(where, log, offset, maxBytes)
                    .compose(
                        found ->
                            found.isEmpty() && mayLookAgain
                                ? read(log, offset, maxBytes, false)
                                : Future.succeededFuture(
                                    found.orElseGet(() -> missing(where, log.stream(), offset)))));
  }

  private static LogLocation locate(ClusterState state, Log log) {
    return LogLocation.of(log.app().authorizeContainer(state, log.container()), state);
  }

  private Future<Optional<LogChunk>> find(LogLocation where, Log log, long offset, int maxBytes) {
    return archive
        .read(where, log.stream(), offset, maxBytes)
        .compose(
            collected ->
                collected.isPresent()
                    ? Future.succeededFuture(collected)
                    : fromNode(where, log, offset, maxBytes));
  }

  private Future<Optional<LogChunk>> fromNode(
      LogLocation where, Log log, long offset, int maxBytes) {
    ContainerLocation location = where.onNode();
    if (location == null) {
      return Future.succeededFuture(Optional.empty());
    }
    return nodes
        .open(
            HttpMethod.GET,
            location,
            "/%s?app=%s&offset=%s&limit=%s&printed=%s"
                .formatted(log.stream(), where.container().app(), offset, maxBytes, log.printed()))
        .compose(request -> request.send().compose(LogService::chunkIn))
        .recover(
            cause ->
                Future.failedFuture(NodeClient.explain(Refusal.Kind.UNAVAILABLE, location, cause)));
  }

  private static Future<Optional<LogChunk>> chunkIn(HttpClientResponse reply) {
    return switch (reply.statusCode()) {
      case 200 -> LogCalls.chunkIn(reply).map(Optional::of);
      case 404 -> Future.succeededFuture(Optional.empty());
      default -> Future.failedFuture("it answered with HTTP " + reply.statusCode());
    };
  }

  /** An empty log is stored nowhere. For any other, this throws what has become of it. */
  private static LogChunk missing(LogLocation where, LogStream stream, long offset) {
    Container container = where.container();
    Exit exit = container.exit();
    if (exit == null || stream.lengthIn(exit.usage()) == 0) {
      return new LogChunk(offset, 0, new byte[0]);
    }
    AppLogs.Removal removal = where.removal();
    String logs = "the logs of " + container.id();
    if (removal != null && removal.atMillis() >= requireNonNull(container.endedAtMillis())) {
      throw Refusal.notFound(
          logs
              + " were removed by "
              + Instant.ofEpochMilli(removal.atMillis()).truncatedTo(ChronoUnit.SECONDS)
              + ", since "
              + removal.reason());
    }
    throw Refusal.notFound(
        logs
            + (where.onNode() == null
                ? " were still on " + container.node() + " when that was lost"
                : " are no longer on " + container.node() + ", and were never collected"));
  }
}

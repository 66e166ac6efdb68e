package io.weft.rm.service;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.ContainerState;
import io.weft.api.Refusal;
import io.weft.engine.apps.TaskInput;
import io.weft.engine.query.ContainerLocation;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.protocol.Codec;
import io.weft.protocol.StdinWrite;
import io.weft.protocol.report.StdinReport;
import io.weft.rm.state.ReplicatedState;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Passes standard input on to the node of an app's only task, and keeps none of it. */
public final class StdinService {
  /**
   * The attempt that runs, and where. The location is null while none runs.
   *
   * @param reader the attempt that the write reaches, if any
   * @param isNews whether the journal must learn of the write first
   */
  private record Target(
      AppId app, int attempt, @Nullable ContainerLocation location, int reader, boolean isNews) {}

  private final ReplicatedState state;
  private final NodeClient nodes;

  StdinService(ReplicatedState state, NodeClient nodes) {
    this.state = state;
    this.nodes = nodes;
  }

  /**
   * A write for another attempt than the one that runs is dropped, and the reply names that one.
   */
  public Future<StdinReport> write(AppRequest app, StdinWrite write) {
    return state
        .read(reports -> locate(reports.state(), app, write))
        .compose(
            target ->
                target.isNews()
                    ? state
                        .decide((engine, now) -> engine.offerStdin(target.app(), target.reader()))
                        .map(target)
                    : Future.succeededFuture(target))
        .compose(
            target ->
                target.location() == null || target.attempt() != write.attempt()
                    ? Future.succeededFuture(
                        new StdinReport(target.attempt(), target.location() != null, 0, 0))
                    : toNode(target.location(), write)
                        .compose(report -> noteUnread(target, report)));
  }

  /**
   * A report of no bytes may come from a node whose feeder has ended. That proves nothing if an
   * earlier write has reached the feeder.
   */
  private Future<StdinReport> noteUnread(Target target, StdinReport report) {
    return !report.open() && report.consumed() == 0 && (report.received() > 0 || target.isNews())
        ? state
            .decide((engine, now) -> engine.noteUnreadStdin(target.app(), target.attempt()))
            .map(report)
        : Future.succeededFuture(report);
  }

  private static Target locate(ClusterState state, AppRequest request, StdinWrite write) {
    App app = request.authorize(state);
    if (app.spec().stdin() == null) {
      throw new Refusal(
          Refusal.Kind.CONFLICT, app.id() + " takes no input, since its spec has no 'stdin'");
    }
    Optional<Container> running =
        app.containers().liveTasks().stream()
            .filter(task -> task.state() == ContainerState.RUNNING)
            .findFirst();
    int attempt =
        running.map(task -> requireNonNull(task.task()).attempt()).orElse(write.attempt());
    ContainerLocation location =
        running.flatMap(task -> ContainerLocation.of(task, state)).orElse(null);
    int reader = location != null && attempt == write.attempt() ? attempt : TaskInput.NO_ATTEMPT;
    return new Target(
        app.id(),
        attempt,
        location,
        reader,
        write.data().length() > 0 && TaskInput.isNews(app, reader));
  }

  private Future<StdinReport> toNode(ContainerLocation location, StdinWrite write) {
    return nodes
        .open(HttpMethod.POST, location, write.path())
        .compose(
            request ->
                request.send(Buffer.buffer(write.data().bytes())).compose(StdinService::reportIn))
        .recover(
            cause ->
                Future.failedFuture(NodeClient.explain(Refusal.Kind.UNAVAILABLE, location, cause)));
  }

  private static Future<StdinReport> reportIn(HttpClientResponse reply) {
    return reply.statusCode() == 200
        ? reply.body().map(body -> Codec.decode(body.getBytes(), StdinReport.class))
        : Future.failedFuture("it answered with HTTP " + reply.statusCode());
  }
}

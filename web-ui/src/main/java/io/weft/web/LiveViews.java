package io.weft.web;

import com.fasterxml.jackson.databind.JsonNode;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.weft.api.Refusal;
import io.weft.engine.Reports;
import io.weft.protocol.Codec;
import io.weft.rm.ResourceManagerVerticle;
import io.weft.web.view.Query;
import io.weft.web.view.Views;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Streams what the pages show: first all of a view, and then what changes in it. A view is worked
 * out again when the state has changed, once for all who share it.
 */
final class LiveViews {
  private static final int MAX_VIEWERS = 500;
  private static final long REST_MILLIS = 80;

  /**
   * Views rest so many times as long as they took, all together, and so leave the engine most of
   * its thread.
   */
  private static final int REST_FACTOR = 4;

  private record Answer(Object view, long changes, long tookNanos) {}

  /** Each line of a stream. */
  private record Line(long nowMillis, List<List<Object>> steps) {}

  private record Update(JsonNode shown, Buffer change) {}

  private final Map<Query, Feed> feeds = new HashMap<>();
  private final Vertx vertx;
  private final ResourceManagerVerticle manager;
  private int viewers;

  LiveViews(Vertx vertx, ResourceManagerVerticle manager) {
    this.vertx = vertx;
    this.manager = manager;
  }

  Future<?> watch(Exchange exchange) {
    if (viewers >= MAX_VIEWERS) {
      throw Refusal.unavailable(MAX_VIEWERS + " pages are already open; try again shortly");
    }
    Map<String, String> parameters = new TreeMap<>();
    exchange.request().params().forEach(parameters::put);
    Feed feed =
        feeds.computeIfAbsent(
            new Query(exchange.path("view"), exchange.caller(), parameters), Feed::new);
    Viewer viewer = new Viewer(exchange);
    viewers++;
    exchange.request().resume();
    exchange.whenOver(
        () -> {
          viewers--;
          feed.remove(viewer);
        });
    feed.add(viewer);
    return Future.succeededFuture();
  }

  private static Buffer line(List<List<Object>> steps) {
    return Buffer.buffer(Codec.encode(new Line(System.currentTimeMillis(), steps)))
        .appendString("\n");
  }

  private final class Feed {
    private final Set<Viewer> audience = new LinkedHashSet<>();
    private final Query query;
    private final long keepAlive =
        vertx.setPeriodic(Exchange.KEEP_ALIVE_MILLIS, due -> send(line(List.of())));
    private @Nullable JsonNode shown;
    private long lastTookNanos;
    private boolean over;

    Feed(Query query) {
      this.query = query;
    }

    void add(Viewer viewer) {
      audience.add(viewer);
      if (audience.size() == 1) {
        refresh();
      } else {
        send(line(List.of()));
      }
    }

    void remove(Viewer viewer) {
      if (audience.remove(viewer) && audience.isEmpty()) {
        close();
      }
    }

    private void refresh() {
      if (over) {
        return;
      }
      manager
          .read(this::answer)
          .compose(
              answer ->
                  publish(answer.view())
                      .compose(sent -> vertx.timer(restMillis(answer.tookNanos())))
                      .compose(rested -> manager.awaitChange(answer.changes())))
          .onComplete(changed -> refresh(), this::fail);
    }

    private Answer answer(Reports reports) {
      long startNanos = System.nanoTime();
      return new Answer(
          Views.answer(reports, query, System.currentTimeMillis()),
          reports.changes(),
          System.nanoTime() - startNanos);
    }

    private Future<Update> publish(Object view) {
      JsonNode before = shown;
      return manager
          .group()
          .known()
          .compose(
              cluster ->
                  vertx.executeBlocking(
                      () -> {
                        JsonNode after =
                            Codec.tree(
                                Map.of("cluster", cluster, "caller", query.caller(), "view", view));
                        return new Update(after, line(Delta.between(before, after)));
                      },
                      false))
          .onSuccess(
              update -> {
                shown = update.shown();
                send(update.change());
              });
    }

    /** By the quicker of the last two, since one alone may have met the collector or cold code. */
    private long restMillis(long tookNanos) {
      long costNanos = Math.min(tookNanos, lastTookNanos);
      lastTookNanos = tookNanos;
      return Math.max(
          REST_MILLIS, TimeUnit.NANOSECONDS.toMillis(costNanos * REST_FACTOR * feeds.size()));
    }

    private void send(Buffer change) {
      JsonNode whole = shown;
      if (whole != null) {
        List.copyOf(audience)
            .forEach(viewer -> viewer.send(change, () -> line(Delta.between(null, whole))));
      }
    }

    private void fail(Throwable cause) {
      close();
      List.copyOf(audience).forEach(viewer -> viewer.fail(cause));
    }

    private void close() {
      over = true;
      vertx.cancelTimer(keepAlive);
      feeds.remove(query, this);
    }
  }
}

package io.weft.web.view;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.weft.protocol.Codec;
import io.weft.rm.service.ResourceManagerService;
import io.weft.web.http.Exchange;
import io.weft.web.http.FairQueue;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Streams the pages' views: first the whole view, and then its changes. A view is computed again
 * when the state has changed, once for all the pages that share it.
 */
public final class LiveViews {

  private static final long PAUSE_MILLIS = 80;

  /** About what one value takes in a tree of JSON, without its text. */
  private static final int NODE_BYTES = 100;

  private record Answer(Supplier<?> view, long changes) {}

  /** One line of a stream. */
  private record Line(long nowMillis, List<List<Object>> steps) {}

  private record Update(JsonNode shown, long bytes, Buffer change) {}

  private final Map<Query, Feed> feeds = new HashMap<>();
  private final Vertx vertx;
  private final ResourceManagerService service;
  private final FairQueue queue;

  public LiveViews(Vertx vertx, ResourceManagerService service) {
    this.vertx = vertx;
    this.service = service;
    this.queue = new FairQueue(vertx);
  }

  public Future<?> watch(Exchange exchange) {
    Map<String, String> parameters = new TreeMap<>();
    exchange.request().params().forEach(parameters::put);
    Feed feed =
        feeds.computeIfAbsent(
            new Query(exchange.path("view"), exchange.caller(), parameters),
            query -> new Feed(query, exchange::take));
    Viewer viewer = new Viewer(exchange);

    exchange.request().resume();

    feed.add(viewer);
    exchange.whenOver(() -> feed.remove(viewer));
    return Future.succeededFuture();
  }

  private static Buffer line(List<List<Object>> steps) {
    return Buffer.buffer(Codec.encode(new Line(System.currentTimeMillis(), steps)))
        .appendString("\n");
  }

  private static long estimateBytes(JsonNode tree) {
    long bytes = (long) NODE_BYTES + (tree.isTextual() ? tree.asText().length() : 0);
    for (JsonNode part : tree) {
      bytes += estimateBytes(part);
    }
    return bytes;
  }

  /** One query's view, with the pages that follow it. */
  private final class Feed {
    private final Set<Viewer> viewers = new LinkedHashSet<>();
    private final Query query;
    private final LongFunction<Runnable> quota;
    private final long keepAlive =
        vertx.setPeriodic(Exchange.KEEP_ALIVE_MILLIS, due -> send(line(List.of())));
    private @Nullable JsonNode shown;

    /** The whole view as one line, cached until the next line for the viewers that need it. */
    private @Nullable Buffer whole;

    private Runnable release = () -> {};
    private Runnable withdraw = () -> {};
    private boolean closed;

    Feed(Query query, LongFunction<Runnable> quota) {
      this.query = query;
      this.quota = quota;
    }

    void add(Viewer viewer) {
      viewers.add(viewer);
      if (viewers.size() == 1) {
        refresh();
      } else if (shown != null) {
        viewer.send(whole(), this::whole);
      }
    }

    void remove(Viewer viewer) {
      if (viewers.remove(viewer) && viewers.isEmpty()) {
        close();
      }
    }

    private void refresh() {
      if (closed) {
        return;
      }
      queue
          .run(query.caller().user(), withdrawal -> withdraw = withdrawal, this::publish)
          .compose(
              changes -> vertx.timer(PAUSE_MILLIS).compose(paused -> service.awaitChange(changes)))
          .onComplete(changed -> refresh(), this::fail);
    }

    /** Computes and sends the view. Returns how many of the engine's changes the view includes. */
    private Future<Long> publish(FairQueue.Meter meter) {
      return service
          .read(
              query.caller(),
              cluster ->
                  meter.time(() -> new Answer(Views.answer(cluster, query), cluster.changes())))
          .compose(
              answer ->
                  compare(answer.view())
                      .map(
                          update -> {
                            show(update);
                            return answer.changes();
                          }));
    }

    private Future<Update> compare(Supplier<?> view) {
      JsonNode before = shown;
      return service
          .cluster()
          .lastKnownReport()
          .compose(
              cluster ->
                  vertx.executeBlocking(
                      () -> {
                        JsonNode after =
                            Codec.tree(
                                Map.of(
                                    "cluster",
                                    cluster,
                                    "caller",
                                    query.caller(),
                                    "view",
                                    view.get()));
                        return new Update(
                            after, estimateBytes(after), line(Delta.between(before, after)));
                      },
                      false));
    }

    private void show(Update update) {
      if (!closed) {
        releaseShown();
        release = quota.apply(update.bytes());
        shown = update.shown();
        send(update.change());
      }
    }

    private void send(Buffer change) {
      whole = null;
      if (shown != null) {
        List.copyOf(viewers).forEach(viewer -> viewer.send(change, this::whole));
      }
    }

    private Buffer whole() {
      if (whole == null) {
        whole = line(Delta.between(null, requireNonNull(shown)));
      }
      return whole;
    }

    private void releaseShown() {
      release.run();
      release = () -> {};
    }

    private void fail(Throwable cause) {
      close();
      List.copyOf(viewers).forEach(viewer -> viewer.fail(cause));
    }

    private void close() {
      closed = true;
      vertx.cancelTimer(keepAlive);
      feeds.remove(query, this);
      releaseShown();
      withdraw.run();
    }
  }
}

package io.weft.sdk.internal;

import io.vertx.core.Deployable;
import io.vertx.core.DeploymentOptions;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.weft.api.AppId;
import io.weft.api.Outcome;
import io.weft.protocol.master.MasterCall;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Hosts a master in a user's own JVM, outside the cluster. Events arrive in one HTTP stream, and
 * calls leave in batches, one request at a time.
 */
public final class ExternalMaster {
  private static final int CALLS_PER_REQUEST = 7;

  private final Promise<Outcome> ended = Promise.promise();
  private final MasterChannel channel =
      new MasterChannel(
          () -> TimeUnit.NANOSECONDS.toMillis(System.nanoTime()), false, ended::tryFail);
  private final ApiClient api;
  private final AppId app;
  private final int attempt;

  private ExternalMaster(ApiClient api, AppId app, int attempt) {
    this.api = api;
    this.app = app;
    this.attempt = attempt;
  }

  /**
   * Runs a master. The result is that of {@code end}, unless the master fails or is replaced first.
   */
  public static Future<Outcome> run(
      Vertx vertx,
      ApiClient api,
      Retries retries,
      AppId app,
      Deployable master,
      Supplier<Future<Outcome>> end) {
    return retries
        .of(() -> api.attach(app))
        .compose(
            attachment -> {
              ExternalMaster host = new ExternalMaster(api, app, attachment.attempt());
              return vertx
                  .deployVerticle(
                      host.channel.host(master),
                      new DeploymentOptions().setConfig(ConfigJson.parse(attachment.config())))
                  .compose(
                      deployment -> {
                        retries.ofStream(host::connect).onFailure(host.ended::tryFail);
                        end.get().onComplete(host.ended::tryComplete, host.ended::tryFail);
                        return host.ended.future().eventually(() -> vertx.undeploy(deployment));
                      });
            });
  }

  private Future<Void> connect(Runnable alive) {
    HttpConnection connection = new HttpConnection();
    api.listenAsMaster(
            app,
            attempt,
            connection::isOpen,
            () -> channel.connect(connection),
            event -> {
              alive.run();
              channel.deliver(event);
            })
        .onComplete(connection.broken::tryComplete, connection.broken::tryFail);
    return connection.broken.future();
  }

  /**
   * One connection to the cluster. A failed request breaks the connection, and the next connection
   * repeats all unanswered calls.
   */
  private final class HttpConnection implements MasterSession.Connection {
    final Promise<Void> broken = Promise.promise();
    private final Deque<MasterCallBatch.Numbered> unsent = new ArrayDeque<>();
    private boolean sending;

    boolean isOpen() {
      return !broken.future().isComplete() && !ended.future().isComplete();
    }

    @Override
    public synchronized void send(long number, MasterCall call) {
      if (isOpen()) {
        unsent.add(new MasterCallBatch.Numbered(number, call));
        flush();
      }
    }

    private synchronized void flush() {
      if (!sending && !unsent.isEmpty() && isOpen()) {
        sending = true;
        List<MasterCallBatch.Numbered> batch =
            Stream.generate(unsent::remove)
                .limit(Math.min(CALLS_PER_REQUEST, unsent.size()))
                .toList();
        api.callAsMaster(app, attempt, new MasterCallBatch(batch))
            .onSuccess(taken -> onSent())
            .onFailure(broken::tryFail);
      }
    }

    private synchronized void onSent() {
      sending = false;
      flush();
    }
  }
}

package io.weft.nm.instance;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.ConnectOptions;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.NetSocket;
import io.weft.api.HealthCheck;
import io.weft.cluster.host.Network;
import io.weft.nm.launch.ContainerExec;
import io.weft.nm.store.InstanceRecord;
import java.nio.file.Path;

/** Runs health checks. Each check has a connection of its own, as a new client would. */
final class Prober {

  private final HttpClient http;
  private final NetClient tcp;
  private final WorkerExecutor workers;

  Prober(Vertx vertx, WorkerExecutor workers) {
    this.workers = workers;
    this.http = vertx.createHttpClient(new HttpClientOptions().setKeepAlive(false));
    this.tcp = vertx.createNetClient();
  }

  /** The check of one container. */
  interface Probe {
    /** Runs the check once. The result fails with the reason if the check does not pass. */
    Future<?> run();

    /** Ends a run that could hold up the container's stop. */
    default void cancel() {}
  }

  Probe probeOf(InstanceRecord record, Path stateDir, String host) {
    HealthCheck check = record.rules().check();
    if (check == null) {
      return Future::succeededFuture;
    }
    if (check.runsCommand()) {
      return new CommandProbe(check, new ContainerExec(tcp, workers, stateDir));
    }
    return () -> check(check, host, requireNonNull(record.endpoint().ports().get(check.port())));
  }

  private Future<?> check(HealthCheck check, String host, int port) {
    long timeoutMillis = check.timeout().toMillis();
    String path = check.http();
    if (path == null) {
      return tcp.connect(
              new ConnectOptions()
                  .setHost(host)
                  .setPort(port)
                  .setTimeout((int) Math.min(timeoutMillis, Integer.MAX_VALUE)))
          .compose(NetSocket::close);
    }
    // The host is given as a URL, since Vert.x takes an IPv6 host only in brackets.
    RequestOptions options =
        new RequestOptions()
            .setAbsoluteURI("http://" + Network.address(host, port))
            .setURI(path)
            .setTimeout(timeoutMillis);
    return http.request(options)
        .compose(request -> request.send().andThen(head -> request.connection().close()))
        .compose(
            response ->
                response.statusCode() < 400
                    ? Future.succeededFuture()
                    : Future.failedFuture(
                        "GET " + path + " was answered with HTTP " + response.statusCode()));
  }
}

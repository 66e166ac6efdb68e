package io.weft.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.vertx.core.Context;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.http.HttpServerRequest;
import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.api.Endpoint;
import io.weft.api.Expose;
import io.weft.protocol.proxy.Backend;
import io.weft.protocol.proxy.ProxyStatus;
import io.weft.protocol.proxy.ProxyUpdate;
import io.weft.protocol.proxy.Route;
import io.weft.protocol.traffic.ProxyTraffic;
import io.weft.protocol.traffic.Traffic;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A proxy on loopback, with its table in the test's hands. */
final class TestProxy implements AfterEachCallback {
  static final Duration LONG = Duration.ofMinutes(1);
  static final long AMPLE = 16L << 20;
  static final AppId APP = new AppId(1);
  static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  /** Below the ports that the kernel gives to connections. */
  private static final AtomicInteger NEXT_PORT =
      new AtomicInteger(21_000 + (int) (ProcessHandle.current().pid() % 20) * 400);

  final Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(2));
  final int port = freePort();

  /** No time runs out, however busy the machine is. */
  Limits limits = new Limits(100, AMPLE, AMPLE, AMPLE, LONG, LONG, LONG, LONG, LONG);

  /** How long the routes that are made from now on hold a request. */
  Duration wakeTime = Duration.ZERO;

  /** The version of the instances that are added from now on. */
  int version = 1;

  private final List<ProxyTraffic> reports = new CopyOnWriteArrayList<>();
  private final Context context = vertx.getOrCreateContext();
  private final List<AutoCloseable> opened = new CopyOnWriteArrayList<>();
  private volatile ProxyStatus status = ProxyStatus.SUBSCRIBE;
  private Proxy proxy;
  private long updates;

  /** An instance whose connections the test accepts and answers by hand. */
  final class Server {
    final ServerSocket socket = keep(new ServerSocket(0, 50, LOOPBACK));
    final ContainerId id;

    Server(String service) throws IOException {
      socket.setSoTimeout(Wire.PATIENCE_MILLIS);
      id = addInstance(service, socket.getLocalPort());
    }

    Wire accept() throws IOException {
      return keep(new Wire(socket.accept()));
    }

    /** Accepts a connection, and reads the head of its first request. */
    Wire request() throws IOException {
      Wire wire = accept();
      wire.head();
      return wire;
    }
  }

  static int freePort() {
    while (true) {
      try (ServerSocket probe = new ServerSocket(NEXT_PORT.getAndIncrement())) {
        return probe.getLocalPort();
      } catch (IOException taken) {
        assertThat(NEXT_PORT.get()).isLessThan(32_000);
      }
    }
  }

  static Route route(Expose expose, String service, String pem) {
    return route(expose, service, pem, Duration.ZERO);
  }

  private static Route route(Expose expose, String service, String pem, Duration wake) {
    Route.Target target = new Route.Target(APP, service, "http", wake.toMillis());
    return new Route(expose, false, "shop/" + service, List.of(target), pem);
  }

  /** Routes all HTTP to the service {@code web}. */
  TestProxy http() {
    expose(Expose.http(port, "http"), "web", null);
    return this;
  }

  TestProxy tcp() {
    expose(Expose.tcp(port, "http"), "web", null);
    return this;
  }

  ProxyStatus expose(Expose expose, String service, String pem) {
    return update(List.of(route(expose, service, pem, wakeTime)), List.of(), List.of(), List.of());
  }

  Server server() throws IOException {
    return new Server("web");
  }

  ContainerId addInstance(String service, int instancePort) {
    ContainerId id = new ContainerId(1, updates + 1);
    Endpoint endpoint = new Endpoint("127.0.0.1", Map.of("http", instancePort));
    update(
        List.of(), List.of(), List.of(new Backend(id, APP, service, version, endpoint)), List.of());
    return id;
  }

  /** Adds an instance that Vert.x serves, over HTTP/1.1 and HTTP/2. */
  ContainerId serve(String service, Handler<HttpServerRequest> handler) {
    return addInstance(
        service,
        vertx
            .createHttpServer()
            .requestHandler(handler)
            .listen(0, "127.0.0.1")
            .await()
            .actualPort());
  }

  ProxyStatus remove(ContainerId id) {
    return update(List.of(), List.of(), List.of(), List.of(id));
  }

  /** Returns once the update is in force. */
  ProxyStatus update(
      List<Route> routes, List<String> dropped, List<Backend> backends, List<ContainerId> gone) {
    if (proxy == null) {
      proxy = new Proxy(context, LOOPBACK, limits, next -> status = next, reports::add);
      context.runOnContext(now -> proxy.traffic().sessionBegan());
    }
    ProxyUpdate update = new ProxyUpdate(++updates, false, routes, dropped, backends, gone);
    context.runOnContext(now -> proxy.apply(update));
    return await()
        .pollInterval(Duration.ofMillis(2))
        .until(() -> status, latest -> latest.applied() == update.number());
  }

  ProxyStatus status() {
    return status;
  }

  /** Ends the period, and returns all that has been reported of a version. */
  Traffic total(int ofVersion) {
    CompletableFuture<Void> ended = new CompletableFuture<>();
    context.runOnContext(
        now -> {
          proxy.traffic().endPeriod(System.nanoTime());
          ended.complete(null);
        });
    ended.join();
    return rows(ofVersion).map(ProxyTraffic.OfVersion::traffic).reduce(Traffic.NONE, Traffic::plus);
  }

  /** Waits until the latest report of a service says that so many are held. */
  void awaitHeld(String service, int count) {
    awaitOpen(service, ProxyTraffic.NO_VERSION, count);
  }

  void awaitOpen(String service, int ofVersion, int count) {
    await()
        .pollInterval(Duration.ofMillis(2))
        .untilAsserted(
            () ->
                assertThat(
                        rows(ofVersion)
                            .filter(row -> row.service().equals(service))
                            .map(ProxyTraffic.OfVersion::open))
                    .endsWith(count));
  }

  private Stream<ProxyTraffic.OfVersion> rows(int ofVersion) {
    return reports.stream()
        .flatMap(report -> report.services().stream())
        .filter(row -> row.version() == ofVersion);
  }

  CompletableFuture<Void> stop() {
    CompletableFuture<Void> stopped = new CompletableFuture<>();
    context.runOnContext(now -> proxy.stop(() -> stopped.complete(null)));
    return stopped;
  }

  Wire connect() throws IOException {
    return connect(port);
  }

  Wire connect(int to) throws IOException {
    return keep(new Wire(new Socket(LOOPBACK, to)));
  }

  <T extends AutoCloseable> T keep(T closeable) {
    opened.add(closeable);
    return closeable;
  }

  @Override
  public void afterEach(ExtensionContext test) throws Exception {
    for (AutoCloseable each : opened) {
      each.close();
    }
    vertx.close().await();
  }
}

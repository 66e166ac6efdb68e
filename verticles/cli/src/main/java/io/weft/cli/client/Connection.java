package io.weft.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.weft.api.AppSpec;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.document.Documents;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.document.Secrets;
import io.weft.protocol.document.SpecFormat;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.ContainerReport;
import io.weft.protocol.report.FailureReport;
import io.weft.protocol.report.NodeReport;
import io.weft.sdk.internal.ApiClient;
import io.weft.sdk.internal.ClientSettings;
import io.weft.server.EmbeddedCluster;
import io.weft.server.Installation;
import io.weft.server.LocalCluster;
import io.weft.server.NodeDaemon;
import io.weft.server.Teardown;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;

/** A command's way to its cluster. Calls outlast a restart of the ResourceManager. */
public final class Connection {
  private static final Duration DEV_START_PATIENCE = Duration.ofMinutes(2);

  private final ApiClient api;
  private final Terminal terminal;
  private final Vertx vertx = ClientRuntime.vertx();
  private final String token;
  private boolean embedded;

  public Connection(ClientSettings settings, Terminal terminal) {
    this.api = new ApiClient(vertx, settings.urls(), settings.token());
    this.terminal = terminal;
    this.token = settings.token();
  }

  public static Connection open(Terminal terminal) throws IOException {
    return new Connection(
        discover().orElseThrow(() -> Refusal.unavailable(ClientSettings.NO_CLUSTER)), terminal);
  }

  /** For an app that outlives the command, which an embedded cluster would not. */
  public static Connection openForDetached(Terminal terminal) throws IOException {
    return new Connection(
        discover()
            .orElseThrow(
                () ->
                    Refusal.invalid(
                        "the app would outlive this command, but " + ClientSettings.NO_CLUSTER)),
        terminal);
  }

  /** Starts an embedded cluster if there is no other. */
  public static Connection openOrEmbed(Terminal terminal, Teardown teardown) throws IOException {
    Optional<ClientSettings> found = discover();
    if (found.isPresent()) {
      return new Connection(found.get(), terminal);
    }
    Path settings =
        EmbeddedCluster.start(
            true,
            teardown,
            fatal -> {
              terminal.notice("the embedded cluster failed: " + IoErrors.describe(fatal));
              // Not on this event loop, which the teardown needs.
              new Thread(() -> System.exit(1), "weft-exit").start();
            });
    Connection connection = new Connection(ClientSettings.read(settings), terminal);
    connection.embedded = true;
    connection.noteWeakIsolation();
    return connection;
  }

  public boolean isEmbedded() {
    return embedded;
  }

  /** Makes a call, and repeats it for a while if a cluster that was there does not answer. */
  public <T> T call(Function<ApiClient, Future<T>> request) {
    Backoff backoff = new Backoff(terminal, api);
    while (true) {
      try {
        return request.apply(api).await();
      } catch (Refusal refusal) {
        sitOut(backoff, refusal);
      }
    }
  }

  /** An app with all its containers, however many pages they take. */
  public AppReport wholeApp(String reference) {
    AppReport page = call(client -> client.app(reference, null));
    String id = page.id().toString();
    List<FailureReport> failures = page.failures();
    List<ContainerReport> containers = new ArrayList<>(requireNonNull(page.containers()));
    while (page.nextContainers() != null) {
      ContainerId from = page.nextContainers();
      page = call(client -> client.app(id, from));
      containers.addAll(requireNonNull(page.containers()));
    }
    return page.withDetails(failures, containers, null);
  }

  /** The spec of the app that services under this name would update. */
  public Optional<AppSpec> ownLiveSpec(String name) {
    return call(ApiClient::apps).stream()
        .filter(
            app ->
                app.name().equals(name)
                    && app.rollout() != null
                    && !app.state().isFinal()
                    && api.isOwn(app))
        .findFirst()
        .map(app -> call(client -> client.spec(app.id())))
        // What is hidden may not be submitted, and this is only looked at.
        .map(json -> json.toString().replace(Secrets.HIDDEN, "hidden").getBytes(UTF_8))
        .map(json -> SpecFormat.readUploaded(Documents.parseExpanded("spec.json", json)));
  }

  /** Says once that the nodes have no cgroups. */
  public void noteWeakIsolation() {
    call(ApiClient::nodes).stream()
        .filter(node -> node.state() == NodeReport.State.HEALTHY)
        .flatMap(node -> NodeDaemon.pollingNotice(node.isolation()).stream())
        .findFirst()
        .ifPresent(terminal::notice);
  }

  public Vertx vertx() {
    return vertx;
  }

  /** For what each ResourceManager answers for itself. */
  public ApiClient apiOf(String url) {
    return new ApiClient(vertx, List.of(URI.create(url)), token);
  }

  public ApiClient api() {
    return api;
  }

  /** Returns after a pause if another try may help, and otherwise throws. */
  public void sitOut(Backoff backoff, Refusal refusal) {
    if (refusal.kind() == Refusal.Kind.UNAUTHENTICATED && token.isEmpty()) {
      throw new Refusal(
          refusal.kind(),
          "the cluster needs a token; set WEFT_TOKEN, or 'tokenFile' in client.yaml");
    }
    if (refusal.kind() != Refusal.Kind.UNAVAILABLE
        || !api.hasEverConnected()
        || !backoff.pause(refusal)) {
      throw refusal;
    }
  }

  public static Optional<ClientSettings> discover() {
    return ClientSettings.discover(Connection::runningDev);
  }

  /** Waits for one that is still starting, so that a script needs no pause after it. */
  private static Optional<Path> runningDev() {
    long deadline = System.nanoTime() + DEV_START_PATIENCE.toNanos();
    try {
      Optional<Path> file = LocalCluster.find(Installation.devFolder());
      while (file.isPresent() && Files.notExists(file.get())) {
        if (System.nanoTime() - deadline > 0) {
          throw Refusal.unavailable("'weft dev' runs but is not ready; see its output");
        }
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
        file = LocalCluster.find(Installation.devFolder());
      }
      return file;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

package io.weft.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.weft.api.AppId;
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
import io.weft.protocol.report.NodeReport;
import io.weft.sdk.internal.ApiClient;
import io.weft.sdk.internal.ClientSettings;
import io.weft.server.EmbeddedCluster;
import io.weft.server.Installation;
import io.weft.server.LocalCluster;
import io.weft.server.NodeManagerDaemon;
import io.weft.server.Teardown;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A command's connection to its cluster. Calls are repeated, so they outlast a restart of the
 * ResourceManager.
 */
public final class Connection {
  private static final Duration DEV_START_TIMEOUT = Duration.ofMinutes(2);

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

  /** Connects for an app that outlives the command, which rules out an embedded cluster. */
  public static Connection openForDetached(Terminal terminal) throws IOException {
    return new Connection(
        discover()
            .orElseThrow(
                () ->
                    Refusal.invalid(
                        "the app would outlive this command, but " + ClientSettings.NO_CLUSTER)),
        terminal);
  }

  /** Connects to the configured cluster, or starts an embedded cluster if there is none. */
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
              // Exit on another thread, because the teardown needs this event loop.
              new Thread(() -> System.exit(1), "weft-exit").start();
            });
    Connection connection = new Connection(ClientSettings.read(settings), terminal);
    connection.embedded = true;
    connection.warnOfWeakIsolation();
    return connection;
  }

  public boolean isEmbedded() {
    return embedded;
  }

  /**
   * Makes a call. If a cluster that has been reached before does not answer, the call is repeated
   * for a while.
   */
  public <T> T call(Function<ApiClient, Future<T>> request) {
    Backoff backoff = new Backoff(terminal, api);
    while (true) {
      try {
        return request.apply(api).await();
      } catch (Refusal refusal) {
        pauseOrThrow(backoff, refusal);
      }
    }
  }

  /**
   * Deletes what was just seen to exist. If the first answer is lost, the repeated call finds
   * nothing.
   */
  public void delete(Function<ApiClient, Future<?>> request) {
    try {
      call(client -> request.apply(client).mapEmpty());
    } catch (Refusal refusal) {
      if (refusal.kind() != Refusal.Kind.NOT_FOUND) {
        throw refusal;
      }
    }
  }

  /** Reads an app's report with all its containers, however many pages they take. */
  public AppReport appWithAllContainers(String reference) {
    AppReport page = call(client -> client.app(reference, null));
    String id = page.id().toString();
    AppReport first = page;
    List<ContainerReport> containers = new ArrayList<>(requireNonNull(page.containers()));
    while (page.nextContainers() != null) {
      ContainerId from = page.nextContainers();
      page = call(client -> client.app(id, from));
      containers.addAll(requireNonNull(page.containers()));
    }
    return page.withDetails(first.details(), containers, null);
  }

  /**
   * The spec of the live app that deploying under this name would update: the caller's own, or else
   * one of the given group or, with null, of any group of theirs.
   */
  public Optional<AppSpec> liveSpec(String name, @Nullable String group) {
    return call(ApiClient::apps).stream()
        .filter(app -> app.name().equals(name) && app.rollout() != null && !app.state().isFinal())
        .filter(
            app ->
                api.isOwn(app)
                    || (group == null ? api.isInGroupOf(app) : group.equals(app.group())))
        .max(Comparator.comparing(api::isOwn))
        .map(app -> specOf(app.id()));
  }

  /** An app's spec in force, without its secrets. */
  AppSpec specOf(AppId app) {
    String json = call(client -> client.specs().show(app.toString())).toString();
    // The parser refuses the mark of a hidden secret. This spec is never submitted.
    byte[] readable = json.replace(Secrets.HIDDEN, "hidden").getBytes(UTF_8);
    return SpecFormat.readUploaded(Documents.parseExpanded("spec.json", readable));
  }

  /** Prints one notice if any healthy node has no cgroups. */
  public void warnOfWeakIsolation() {
    call(ApiClient::nodes).stream()
        .filter(node -> node.state() == NodeReport.State.HEALTHY)
        .flatMap(node -> NodeManagerDaemon.pollingNotice(node.isolation()).stream())
        .findFirst()
        .ifPresent(terminal::notice);
  }

  public Vertx vertx() {
    return vertx;
  }

  /** A client of one ResourceManager, for the calls that each answers for itself. */
  public ApiClient apiOf(String url) {
    return new ApiClient(vertx, List.of(URI.create(url)), token);
  }

  public ApiClient api() {
    return api;
  }

  /** Returns after a pause if another try may help, and otherwise throws the refusal. */
  public void pauseOrThrow(Backoff backoff, Refusal refusal) {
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

  /** As {@link #discover}, but passes over a {@code weft dev} that is still starting. */
  public static Optional<ClientSettings> discoverWithoutWaiting() throws IOException {
    Optional<Path> dev = LocalCluster.find(Installation.devFolder()).filter(Files::exists);
    return ClientSettings.discover(() -> dev);
  }

  /**
   * The client settings of a running {@code weft dev}. Waits if that cluster is still starting, so
   * that a script needs no pause after starting it.
   */
  private static Optional<Path> runningDev() {
    long deadline = System.nanoTime() + DEV_START_TIMEOUT.toNanos();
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

package io.weft.cli.completion;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.weft.api.Refusal;
import io.weft.cli.client.Connection;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.ClusterReport;
import io.weft.protocol.report.ContainerReport;
import io.weft.protocol.report.NodeReport;
import io.weft.protocol.report.QueueReport;
import io.weft.protocol.report.ScheduleReport;
import io.weft.protocol.report.SecretReport;
import io.weft.protocol.report.VolumeReport;
import io.weft.sdk.internal.ApiClient;
import io.weft.sdk.internal.ClientSettings;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.stream.Stream;

/** Asks the cluster for the names that the shell offers. */
public final class ClusterNames {
  /** The user's shell is blocked for as long as a frozen cluster is waited for. */
  private static final long TIMEOUT_MILLIS = 2000;

  private ClusterNames() {}

  /**
   * Returns nothing if the cluster does not answer at once, whatever the reason. Containers and
   * tasks are those of the {@code app}.
   */
  public static List<String> list(Candidates kind, String app, Terminal terminal) {
    try {
      Optional<ClientSettings> settings = Connection.discoverWithoutWaiting();
      if (settings.isEmpty()) {
        return List.of();
      }
      return request(kind, app, new Connection(settings.get(), terminal).api())
          .await(TIMEOUT_MILLIS, TimeUnit.MILLISECONDS)
          .filter(name -> !name.isEmpty() && Terminal.printable(name).equals(name))
          .distinct()
          .toList();
    } catch (Refusal | IOException | TimeoutException e) {
      return List.of();
    }
  }

  private static Future<Stream<String>> request(Candidates kind, String app, ApiClient api) {
    return switch (kind) {
      case APPS -> api.apps().map(apps -> referencesTo(apps, api));
      case APP_NAMES -> each(api.apps(), AppReport::name);
      case SCHEDULES -> each(api.schedules().list(), ScheduleReport::name);
      case USERS -> each(api.apps(), AppReport::user);
      case CONTAINERS -> each(containersOf(app, api), container -> container.id().toString());
      case TASKS ->
          each(
              containersOf(app, api),
              container -> container.task() == null ? "" : container.task().name());
      case QUEUES -> api.queues().map(queues -> queues.stream().flatMap(ClusterNames::namesOf));
      case NODES -> each(api.nodes(), NodeReport::id);
      case RACKS -> each(api.nodes(), NodeReport::rack);
      case LABELS ->
          api.nodes().map(nodes -> nodes.stream().flatMap(node -> node.labels().stream()));
      case MANAGERS ->
          each(api.cluster().map(ClusterReport::resourceManagers), manager -> manager.id());
      case SECRETS -> each(api.secrets().list(), SecretReport::name);
      case VOLUMES -> each(api.operator().volumes(), VolumeReport::name);
      default -> Future.succeededFuture(Stream.empty());
    };
  }

  private static <T> Future<Stream<String>> each(
      Future<List<T>> reports, Function<T, String> name) {
    return reports.map(all -> all.stream().map(name));
  }

  /** Only the first page, since nobody picks from more. */
  private static Future<List<ContainerReport>> containersOf(String app, ApiClient api) {
    return api.app(app, null).map(report -> requireNonNull(report.containers()));
  }

  /** Another user's ended app is found only by its id. */
  private static Stream<String> referencesTo(List<AppReport> apps, ApiClient api) {
    Stream<String> names =
        apps.stream()
            .filter(app -> !app.state().isFinal() || api.isOwn(app) || api.isInGroupOf(app))
            .map(AppReport::name);
    return Stream.of(Stream.of("last"), names, apps.stream().map(app -> app.id().toString()))
        .flatMap(Function.identity());
  }

  /** A queue may be named without the root. */
  private static Stream<String> namesOf(QueueReport queue) {
    return Stream.of(queue.name(), queue.name().replaceFirst("^root\\.", ""));
  }
}

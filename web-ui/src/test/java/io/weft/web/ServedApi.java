package io.weft.web;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.json.JsonObject;
import io.vertx.junit5.VertxExtension;
import io.vertx.junit5.VertxTestContext;
import io.weft.api.Sizes;
import io.weft.api.scheduler.AppInfo;
import io.weft.api.scheduler.Rank;
import io.weft.api.scheduler.SchedulingPolicy;
import io.weft.api.scheduler.Submission;
import io.weft.cluster.bus.ControlBus;
import io.weft.engine.apps.SchedulerPlugins;
import io.weft.journal.Journal;
import io.weft.journal.ThreadLoop;
import io.weft.journal.messages.PeerTransport;
import io.weft.journal.storage.DiskFolder;
import io.weft.protocol.Caller;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Keyring;
import io.weft.protocol.alerts.PostResult;
import io.weft.rm.ResourceManagerVerticle;
import io.weft.rm.access.Tokens;
import io.weft.rm.blobs.DiskWatch;
import io.weft.rm.settings.ResourceManagerSettings;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** The API over a real ResourceManager and journal, with no node. */
@ExtendWith(VertxExtension.class)
abstract class ServedApi {
  static final ClusterKey KEY = new ClusterKey(new byte[32]);
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  static final String SPEC = "tasks: {a: {command: [env], env: {SECRET: hush}}}";

  Path folder;
  private final ThreadLoop thread = new ThreadLoop();
  private Journal journal;
  Tokens tokens;
  ResourceManagerVerticle manager;
  ApiVerticle api;
  String authorization;

  private static final class OneQueue implements SchedulingPolicy {
    @Override
    public String place(Submission submission) {
      return "root.of-" + String.join("+", submission.groups());
    }

    @Override
    public Rank rank(AppInfo app) {
      return Rank.of();
    }
  }

  @BeforeEach
  void deploy(Vertx vertx, @TempDir Path temporary, VertxTestContext test) throws IOException {
    folder = temporary;
    ResourceManagerSettings settings =
        ResourceManagerSettings.read(
            Files.writeString(
                folder.resolve("rm.yaml"),
                "{dataDir: ., network: {httpPort: 0}, maxUpload: 1KiB, minFreeDisk: 0, users: {%s}, publicUrls: ['https://weft.example']}"
                    .formatted(userLimits())));
    journal =
        new Journal(
            settings.journal(new Keyring(new ClusterKey(new byte[32]))),
            new DiskFolder(folder),
            thread,
            new Random());
    tokens = new Tokens(vertx, KEY, null);
    become("owner", Caller.Role.USER);
    ControlBus bus = new ControlBus(vertx, KEY);
    manager =
        new ResourceManagerVerticle(
            settings,
            bus,
            journal,
            new DiskWatch(settings),
            tokens,
            new SchedulerPlugins(new OneQueue()),
            cause -> {});
    vertx
        .deployVerticle(manager)
        .compose(
            deployed -> {
              api =
                  new ApiVerticle(
                      settings, manager.service(), manager::gateway, bus, 256 * Sizes.MIB);
              return vertx.deployVerticle(api);
            })
        .compose(
            listening ->
                manager.join(
                    api.url(),
                    PeerTransport.NONE,
                    post -> Future.succeededFuture(PostResult.DELIVERED)))
        .onSuccess(joined -> beginServing())
        .onComplete(test.succeedingThenComplete());
  }

  @AfterEach
  void stop(Vertx vertx) throws IOException {
    journal.close().join();
    thread.close();
    vertx.close().await();
  }

  String userLimits() {
    return "uploadPerHour: 2KiB, maxPendingApps: 50";
  }

  void beginServing() {
    manager.service().member().beginServing();
  }

  void become(String user, Caller.Role role, String... groups) {
    authorization = "Bearer " + tokens.issue(new Caller(user, List.of(groups), role));
  }

  HttpResponse<String> send(String method, String path, String body) {
    return send(method, path, BodyPublishers.ofString(body));
  }

  HttpResponse<String> send(String method, String path, BodyPublisher body, String... headers) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(api.url() + path))
            .header("Authorization", authorization)
            .method(method, body);
    try {
      return HTTP.send(
          (headers.length == 0 ? request : request.headers(headers)).build(),
          HttpResponse.BodyHandlers.ofString());
    } catch (IOException | InterruptedException e) {
      throw new AssertionError(method + " " + path + " got no whole reply", e);
    }
  }

  static JsonObject json(HttpResponse<String> reply) {
    return new JsonObject(reply.body());
  }

  /** Each route of the API, as its method and its path. */
  /** The pages' routes are patterns, and have no path. */
  Stream<String> routes() {
    return api.router().getRoutes().stream()
        .filter(route -> route.getPath() != null)
        .flatMap(route -> route.methods().stream().map(method -> method + " " + route.getPath()))
        .distinct();
  }
}

package io.weft.cli.daemon;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.Vertx;
import io.weft.api.scheduler.SchedulingPolicy;
import io.weft.cluster.Buses;
import io.weft.cluster.ControlBus;
import io.weft.cluster.Disk;
import io.weft.cluster.FolderLock;
import io.weft.cluster.KeyFiles;
import io.weft.protocol.Caller;
import io.weft.protocol.ClusterKey;
import io.weft.rm.ManagerSettings;
import io.weft.rm.Plugins;
import io.weft.rm.ResourceManagerVerticle;
import io.weft.rm.journal.RaftJournal;
import io.weft.web.ApiVerticle;
import io.weft.web.Tokens;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/** A running ResourceManager: its journal, its engine's verticle and its API. */
public record ManagerDaemon(ControlBus bus, String url, Path adminTokenFile) {
  static final String ADMIN_TOKEN = "admin.token";

  /** Starts one on a bus that nodes in other processes join. */
  public static ManagerDaemon startClustered(
      ManagerSettings settings, Teardown teardown, Consumer<Throwable> onFatal) throws IOException {
    return start(
        settings,
        key -> Buses.forResourceManager(settings.cluster(), settings.network(), key),
        teardown,
        onFatal);
  }

  static ManagerDaemon start(
      ManagerSettings settings,
      Function<ClusterKey, ControlBus> openBus,
      Teardown teardown,
      Consumer<Throwable> onFatal)
      throws IOException {
    teardown.add(FolderLock.acquire(settings.dataDir()));
    Buses.checkPort(settings.network(), "httpPort", settings.network().httpPort());
    SchedulingPolicy policy = Plugins.load(settings.scheduler(), Installation.pluginFolders());
    ClusterKey key = KeyFiles.readOrCreate(settings.keyFile());
    RaftJournal journal =
        teardown.add(RaftJournal.open(settings.dataDir().resolve("journal"), settings.id()));
    ControlBus bus = openBus.apply(key);
    Vertx vertx = bus.vertx();
    teardown.addAsync(vertx::close);

    Tokens tokens = new Tokens(vertx, key, bus.tls().authority().orElse(null));
    Path tokenFile = settings.dataDir().resolve(ADMIN_TOKEN);
    Disk.replace(tokenFile, (tokens.issue(administrator()) + "\n").getBytes(UTF_8));

    ResourceManagerVerticle manager =
        new ResourceManagerVerticle(settings, bus, journal, policy, onFatal);
    vertx.deployVerticle(manager).await();
    ApiVerticle api = new ApiVerticle(settings, manager, bus, tokens);
    vertx.deployVerticle(api).await();
    manager.admitNodes(api.url()).await();
    return new ManagerDaemon(bus, api.url(), tokenFile);
  }

  /** Whoever can start the daemon can read its key, so they are its first administrator. */
  static Caller administrator() {
    String user = System.getProperty("user.name");
    return new Caller(Caller.isName(user) ? user : "admin", List.of(), Caller.Role.ADMIN);
  }
}

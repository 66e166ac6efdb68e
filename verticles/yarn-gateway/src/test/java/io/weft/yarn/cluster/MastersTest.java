package io.weft.yarn.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.util.concurrent.SingleThreadEventExecutor;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.internal.ContextInternal;
import io.vertx.core.internal.VertxInternal;
import io.weft.api.AppId;
import io.weft.api.AppSpec;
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
import io.weft.rm.Gateway;
import io.weft.rm.ResourceManagerVerticle;
import io.weft.rm.access.Tokens;
import io.weft.rm.blobs.DiskWatch;
import io.weft.rm.service.AppHandle;
import io.weft.rm.service.AppRequest;
import io.weft.rm.settings.ResourceManagerSettings;
import io.weft.scheduler.fifo.FifoPlugin;
import io.weft.sdk.internal.MasterChannel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The gateway's masters over a real ResourceManager. With no node, the AM limit admits one AM. */
class MastersTest {
  private static final ClusterKey KEY = new ClusterKey(new byte[32]);
  private static final Caller OWNER = new Caller("owner", List.of(), Caller.Role.USER);
  private static final ConditionFactory AWAIT = await().atMost(Duration.ofMinutes(1));

  /** Each verticle has an event loop to itself, so that the test can hold up one alone. */
  private final Vertx vertx =
      Vertx.vertx(new VertxOptions().setEventLoopPoolSize(32).setWorkerPoolSize(1));

  private final ThreadLoop journalThread = new ThreadLoop();
  private final List<CompletableFuture<Void>> holds = new ArrayList<>();
  private Journal journal;
  private ResourceManagerVerticle manager;
  private Masters masters;

  @BeforeEach
  void deploy(@TempDir Path folder) throws IOException {
    ResourceManagerSettings settings =
        ResourceManagerSettings.read(Files.writeString(folder.resolve("rm.yaml"), "{dataDir: .}"));
    journal =
        new Journal(
            settings.journal(new Keyring(new ClusterKey(new byte[32]))),
            new DiskFolder(folder),
            journalThread,
            new Random());
    manager =
        new ResourceManagerVerticle(
            settings,
            new ControlBus(vertx, KEY),
            journal,
            new DiskWatch(settings),
            new Tokens(vertx, KEY, null),
            new SchedulerPlugins(new FifoPlugin()),
            cause -> {});
    vertx
        .deployVerticle(manager)
        .compose(
            deployed ->
                manager.join(
                    "http://unused",
                    PeerTransport.NONE,
                    post -> Future.succeededFuture(PostResult.DELIVERED)))
        .await();
    manager.service().member().beginServing();
    AWAIT.until(() -> manager.quorum().active().isPresent());
    masters =
        new Masters(
            new Gateway.Host(vertx, manager.service(), settings, KEY),
            new SiteFiles(manager.service().member(), TokenSigners.under(new byte[32])));
    vertx.deployVerticle(masters).await();
  }

  @AfterEach
  void stop() {
    holds.forEach(held -> held.complete(null));
    journal.close().join();
    journalThread.close();
    vertx.close().await();
  }

  @Test
  void anAppThatEndsWhileItsMasterStartsFreesItsShareOfTheAmLimit() throws IOException {
    // A master is made on a worker. It then attaches, connects, and is told to start.
    Runnable freeWorker = hold(task -> vertx.executeBlocking(Executors.callable(task), false));
    AppId first = submit(1);
    Future<Masters.Hosted> hosted = masters.of(first);
    masters
        .of(new AppId(99))
        .otherwiseEmpty()
        .await(); // By now the gateway has seen the first app.
    Runnable freeJournal = hold(journalThread::execute);
    freeWorker.run();
    SingleThreadEventExecutor mastersLoop = loopOfTheMaster();
    Runnable freeMaster = holdBeforeItsNextEvent(mastersLoop, freeJournal);
    freeJournal = hold(journalThread::execute);
    freeMaster.run();
    hold(mastersLoop).run();
    freeMaster = holdBeforeItsNextEvent(mastersLoop, freeJournal);

    manager.service().apps().kill(AppRequest.of(OWNER, first)).await();
    AWAIT.until(hosted::failed);
    freeMaster.run();
    hold(mastersLoop).run();

    AppId next = submit(2);
    AWAIT.untilAsserted(
        () -> assertThat(statusOf(next)).contains("attempt 1 of its master has not registered"));
  }

  private Runnable holdBeforeItsNextEvent(SingleThreadEventExecutor loop, Runnable freeJournal) {
    Runnable free = hold(loop);
    freeJournal.run();
    AWAIT.until(() -> loop.pendingTasks() > 0);
    return free;
  }

  /** Blocks a thread until the result is run. */
  private Runnable hold(Executor thread) {
    CompletableFuture<Void> held = new CompletableFuture<>();
    CompletableFuture<Void> freed = new CompletableFuture<>();
    holds.add(freed);
    thread.execute(
        () -> {
          held.complete(null);
          freed.join();
        });
    held.join();
    return () -> freed.complete(null);
  }

  private SingleThreadEventExecutor loopOfTheMaster() {
    ContextInternal context =
        AWAIT
            .until(
                () ->
                    ((VertxInternal) vertx)
                        .deploymentManager().deployments().stream()
                            .flatMap(deployed -> deployed.deployment().contexts().stream())
                            .map(ContextInternal.class::cast)
                            .filter(each -> each.get(MasterChannel.class) != null)
                            .toList(),
                found -> found.size() == 1)
            .get(0);
    return (SingleThreadEventExecutor) context.nettyEventLoop();
  }

  private AppId submit(int number) throws IOException {
    AppSpec spec =
        Submissions.specOf(
            ApplicationSubmissionContext.newInstance(
                ApplicationId.newInstance(1, number),
                "probe",
                "default",
                Priority.newInstance(0),
                ContainerLaunchContext.newInstance(
                    Map.of(), Map.of(), List.of("true"), Map.of(), null, Map.of()),
                false,
                true,
                2,
                Resource.newInstance(64, 1)));
    return manager
        .service()
        .apps()
        .submitYarnApp(OWNER, spec, Submissions.idOf(spec), cluster -> {})
        .await()
        .id();
  }

  private String statusOf(AppId app) {
    return manager
        .service()
        .read(OWNER, cluster -> cluster.apps().map(AppHandle::summary).toList())
        .await()
        .stream()
        .filter(report -> report.id().equals(app) && report.progress() != null)
        .map(report -> report.progress().status())
        .findFirst()
        .orElse("");
  }
}

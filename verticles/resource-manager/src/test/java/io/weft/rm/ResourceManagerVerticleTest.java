package io.weft.rm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.junit5.VertxExtension;
import io.vertx.junit5.VertxTestContext;
import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.AppState;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.TaskSpec;
import io.weft.api.scheduler.AppInfo;
import io.weft.api.scheduler.Rank;
import io.weft.api.scheduler.SchedulingPolicy;
import io.weft.api.scheduler.Submission;
import io.weft.cluster.ControlBus;
import io.weft.cluster.Tls;
import io.weft.engine.Reports;
import io.weft.engine.state.Entry;
import io.weft.protocol.Caller;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.report.AppUpdate;
import io.weft.protocol.report.NodeReport;
import io.weft.protocol.report.SubmitReport;
import io.weft.protocol.session.Frame;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import io.weft.rm.journal.Journal;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/**
 * The verticle on a real bus, with a journal that the test can hold up, and the test as its node.
 */
@ExtendWith(VertxExtension.class)
class ResourceManagerVerticleTest {
  private static final ClusterKey KEY = new ClusterKey(new byte[32]);
  private static final Caller OWNER = new Caller("owner", List.of(), Caller.Role.USER);
  private static final AppSpec SPEC =
      new AppSpec(
          "job",
          null,
          0,
          List.of(new TaskSpec("t", Launch.of("true"), 1, TaskSpec.DEFAULT_SIZE, 0, List.of())));
  private static final NodeProfile NODE =
      new NodeProfile("a", "store", TaskSpec.DEFAULT_SIZE, "rack", List.of(), "none", "", 1, "");

  private final HeldJournal journal = new HeldJournal();
  private final List<NodeOrder> orders = new CopyOnWriteArrayList<>();
  private final CompletableFuture<Throwable> fatal = new CompletableFuture<>();
  private ControlBus bus;
  private ResourceManagerVerticle manager;

  private static final class HeldJournal implements Journal {
    final List<List<Entry>> appended = new CopyOnWriteArrayList<>();
    volatile CompletableFuture<Void> commit = CompletableFuture.completedFuture(null);

    @Override
    public CompletableFuture<Lead> lead() {
      return CompletableFuture.completedFuture(new Lead(7, List.of()));
    }

    @Override
    public CompletableFuture<?> append(List<Entry> entries) {
      if (entries.isEmpty()) {
        return CompletableFuture.completedFuture(null);
      }
      CompletableFuture<Void> result = commit;
      appended.add(entries);
      return result;
    }
  }

  private static final class InOrderOfArrival implements SchedulingPolicy {
    @Override
    public String admit(Submission submission) {
      return "default";
    }

    @Override
    public Rank rank(AppInfo app) {
      return Rank.of();
    }
  }

  @BeforeEach
  void deploy(Vertx vertx, @TempDir Path folder, VertxTestContext test) throws IOException {
    bus = new ControlBus(vertx, KEY, Tls.NONE, "here");
    ManagerSettings settings =
        ManagerSettings.read(
            Files.writeString(folder.resolve("rm.yaml"), "dataDir: .\nnodeTimeout: 10m"));
    manager =
        new ResourceManagerVerticle(
            settings, bus, journal, new InOrderOfArrival(), fatal::complete);
    vertx
        .deployVerticle(manager)
        .compose(deployed -> manager.admitNodes("http://rm"))
        .compose(open -> bus.serve("node", this::actAsNode))
        .compose(listening -> send(new Frame.Join("s", NODE, "node", "here", List.of())))
        .onComplete(test.succeedingThenComplete());
  }

  @Test
  void noReplyReadOrOrderLeavesBeforeItsCommitAndWaitingDecisionsShareOne() {
    Future<SubmitReport> first = submitAndHold();
    List<Future<?>> waiting =
        List.of(
            first,
            manager.submit(OWNER, SPEC, null),
            manager.submit(OWNER, SPEC, null),
            manager.read(Reports::apps),
            manager.kill(OWNER, "app-9"));
    send(heartbeat("s")).await(); // It is acknowledged on the engine's thread, behind those calls.
    assertThat(waiting).noneMatch(Future::isComplete);
    assertThat(orders).isEmpty();

    journal.commit.complete(null);

    await().untilAsserted(() -> assertThat(orders).hasSize(3));
    assertThat(first.await().id()).isEqualTo(new AppId(1));
    assertThat(journal.appended)
        .extracting(List::size)
        .as("the join; an app and its master; two more")
        .containsExactly(1, 2, 4);
    NodeOrder.Start start = (NodeOrder.Start) orders.get(0);
    assertThat(start.grant().verify(KEY, new ContainerId(7, 1), "a")).isPresent();
  }

  @Test
  void aFailedAppendIsFatalAndAcknowledgesNothing() {
    Future<SubmitReport> submit = submitAndHold();
    journal.commit.completeExceptionally(new IOException("the disk is full"));

    assertThat(fatal.orTimeout(1, TimeUnit.MINUTES).join()).hasMessage("the disk is full");
    assertThatThrownBy(manager.read(Reports::apps)::await).hasMessageContaining("is stopping");
    assertThat(submit.succeeded()).isFalse();
    assertThat(orders).isEmpty();
  }

  @Test
  void aNodeThatAnswersNoProbeIsNeverListed() {
    bus.vertx().eventBus().consumer("nowhere", ignored -> {}).completion().await();
    NodeProfile deaf =
        new NodeProfile(
            "deaf", "store", TaskSpec.DEFAULT_SIZE, "rack", List.of(), "none", "", 1, "");
    assertThatThrownBy(send(new Frame.Join("t", deaf, "nowhere", "127.0.0.1:1", List.of()))::await)
        .hasMessageContaining("rm1 cannot reach node deaf at 127.0.0.1:1");
    assertThat(manager.read(Reports::nodes).await())
        .extracting(NodeReport::id)
        .containsExactly("a");
  }

  @Test
  void aNodeThatListensButAnswersLateIsToldToTryAgain() throws IOException {
    bus.vertx().eventBus().consumer("slow", ignored -> {}).completion().await();
    try (ServerSocket port = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      Frame join = new Frame.Join("t", NODE, "slow", "127.0.0.1:" + port.getLocalPort(), List.of());

      assertThatThrownBy(send(join)::await)
          .isInstanceOfSatisfying(
              Refusal.class,
              refusal -> assertThat(refusal.kind()).isEqualTo(Refusal.Kind.UNAVAILABLE));
      assertThatCode(bus.checkNotice("slow")::await).doesNotThrowAnyException();
    }
  }

  @Test
  void aNewSessionEndsTheOldOneAndRepeatsTheStartThatWasLost() {
    manager.submit(OWNER, SPEC, null).await();
    await().untilAsserted(() -> assertThat(orders).hasSize(1));
    send(new Frame.Join("next", NODE, "node", "here", List.of())).await();
    await().untilAsserted(() -> assertThat(orders).containsExactly(orders.get(0), orders.get(0)));
    assertThatThrownBy(send(heartbeat("s"))::await).hasMessageContaining("has ended this session");
  }

  @Test
  void aFollowerIsPushedEveryChangeUntilTheLast() {
    List<AppUpdate> updates = new CopyOnWriteArrayList<>();
    manager.submit(OWNER, SPEC, null).await();
    manager.follow(OWNER, "job", updates::add).await();
    manager.kill(OWNER, "job").await();
    send(new Frame.Events(
            "a",
            "s",
            0,
            List.of(
                new NodeEvent.Ended(new ContainerId(7, 1), Exit.of(ExitCause.KILLED, 137, "")))))
        .await();

    await()
        .untilAsserted(
            () ->
                assertThat(updates)
                    .extracting(update -> update.app().state(), AppUpdate::last)
                    .containsExactly(
                        tuple(AppState.PENDING, false),
                        tuple(AppState.KILLED, false),
                        tuple(AppState.KILLED, true)));
  }

  private Future<SubmitReport> submitAndHold() {
    journal.commit = new CompletableFuture<>();
    Future<SubmitReport> submit = manager.submit(OWNER, SPEC, null);
    await().untilAsserted(() -> assertThat(journal.appended).hasSize(2));
    return submit;
  }

  private Future<Frame> actAsNode(Frame frame) {
    if (frame instanceof Frame.Orders batch) {
      orders.addAll(batch.orders());
    }
    return Future.succeededFuture(new Frame.Ack());
  }

  private Future<Frame> send(Frame frame) {
    return bus.request(ControlBus.RESOURCE_MANAGER, frame, 30_000);
  }

  private static Frame heartbeat(String session) {
    return new Frame.Events("a", session, 0, List.of());
  }
}

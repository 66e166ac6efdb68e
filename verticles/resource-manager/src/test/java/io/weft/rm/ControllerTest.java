package io.weft.rm;

import static org.assertj.core.api.Assertions.assertThat;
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
import io.weft.api.Ask;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.api.ServiceSpec;
import io.weft.api.Serving;
import io.weft.api.Sizes;
import io.weft.api.TaskSpec;
import io.weft.cluster.bus.ContextLoop;
import io.weft.cluster.bus.ControlBus;
import io.weft.controller.Controller;
import io.weft.controller.EngineCall;
import io.weft.controller.Follower;
import io.weft.engine.apps.SchedulerPlugins;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.decision.Quotas;
import io.weft.engine.decision.StateLimits;
import io.weft.engine.query.Reports;
import io.weft.engine.state.MasterSpec;
import io.weft.journal.membership.QuorumStatus;
import io.weft.protocol.Caller;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Codec;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.alerts.PostResult;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.AppUpdate;
import io.weft.protocol.report.NodeReport;
import io.weft.protocol.report.SubmitReport;
import io.weft.protocol.session.Frame;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import io.weft.protocol.transport.Transport;
import io.weft.scheduler.fifo.FifoPlugin;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * The manager on a real bus, with a journal that the test can hold up, and the test as its node.
 */
@ExtendWith(VertxExtension.class)
class ControllerTest {
  static {
    Awaitility.setDefaultTimeout(Duration.ofMinutes(1));
  }

  private static final ClusterKey KEY = new ClusterKey(new byte[32]);
  private static final Caller OWNER = new Caller("owner", List.of(), Caller.Role.USER);
  private static final AppSpec SPEC =
      AppSpec.ofTasks(
          "job", List.of(TaskSpec.of("t", 1, TaskSpec.DEFAULT_SIZE, Launch.of("true"))));
  private static final Launch LARGE = Launch.of("true").withEnv("BIG", "x".repeat(100_000));

  private final HeldJournal journal = new HeldJournal();
  private final List<NodeOrder> orders = new CopyOnWriteArrayList<>();

  private ControlBus bus;
  private ContextLoop loop;
  private Controller controller;

  @BeforeEach
  void deploy(Vertx vertx, VertxTestContext test) {
    bus = new ControlBus(vertx, KEY);
    loop = new ContextLoop(vertx.getOrCreateContext());
    EngineLimits patient =
        new EngineLimits(
            Duration.ofMinutes(10),
            Duration.ZERO,
            Duration.ZERO,
            3,
            10,
            10,
            Duration.ofDays(1),
            Quotas.DEFAULT,
            StateLimits.of(32 * Sizes.MIB));
    controller =
        new Controller(
            loop,
            bus,
            new Controller.Setup(
                "rm1",
                new SchedulerPlugins(new FifoPlugin()),
                patient,
                "http://rm",
                () -> FeatureLevel.FIRST,
                new Controller.Alerting(
                    () -> QuorumStatus.STARTING,
                    Optional::empty,
                    post -> Future.succeededFuture(PostResult.DELIVERED))),
            cause -> {});
    loop.call(
            () -> {
              controller.activate(journal);
              return bus.serve(bus.addressOf(Transport.RESOURCE_MANAGER), controller::handle);
            })
        .compose(open -> bus.serve("node", this::actAsNode))
        .compose(listening -> send(join("s", "a", "node")))
        .onComplete(test.succeedingThenComplete());
  }

  @Test
  void noReplyReadOrOrderLeavesBeforeItsCommitAndWaitingDecisionsShareOne() {
    Future<SubmitReport> first = submitAndHold();
    List<Future<?>> waiting =
        List.of(first, submit(), submit(), read(Reports::apps), kill(new AppId(9)));
    loop.call(Future::succeededFuture).await(); // This runs behind those calls.
    assertThat(waiting).noneMatch(Future::isComplete);
    assertThat(orders).isEmpty();

    journal.commit.complete(null);

    await().untilAsserted(() -> assertThat(orders).hasSize(3));
    assertThat(first.await().id()).isEqualTo(new AppId(1));
    assertThat(journal.appended)
        .extracting(List::size)
        .as("with their events: the lead; the join; an app and its master; two more")
        .containsExactly(1, 2, 3, 6);
    NodeOrder.Start start = (NodeOrder.Start) orders.get(0);
    assertThat(start.grant().verify(KEY, new ContainerId(7, 1), "a")).isPresent();
  }

  @Test
  void aLeadThatEndsAcknowledgesNothingAndOrdersNothing() {
    Future<SubmitReport> submit = submitAndHold();

    journal.ended.complete(null);

    assertThatThrownBy(submit::await).hasMessageContaining("may or may not have taken effect");
    journal.commit.complete(null);
    assertThatThrownBy(read(Reports::apps)::await).hasMessageContaining("is not the active");
    assertThatThrownBy(send(heartbeat("s"))::await).hasMessageContaining("is not the active");
    assertThat(orders).isEmpty();
  }

  @Test
  void aNodeThatAnswersNoProbeIsToldToTryAgainAndIsNotListed() {
    bus.vertx().eventBus().consumer("deaf", ignored -> {}).completion().await();

    assertThatThrownBy(send(join("t", "b", "deaf"))::await)
        .isInstanceOfSatisfying(
            Refusal.class,
            refusal -> assertThat(refusal.kind()).isEqualTo(Refusal.Kind.UNAVAILABLE));
    assertThat(read(Reports::nodes).await()).extracting(NodeReport::id).containsExactly("a");
  }

  @Test
  void aHeartbeatIsAnsweredWhileTheEnginesThreadIsBusy() {
    CompletableFuture<Void> engineMayGoOn = new CompletableFuture<>();
    send(heartbeat("s")).await();
    loop.execute(engineMayGoOn::join);

    Future<Frame> heartbeat = controller.handle(heartbeat("s"));
    Future<Frame> stale = controller.handle(heartbeat("old"));

    assertThat(heartbeat.result()).isEqualTo(new Frame.Ack());
    assertThat(stale.isComplete()).isFalse();
    engineMayGoOn.complete(null);
    assertThatThrownBy(stale::await).hasMessageContaining("has ended this session");
  }

  /** 32 nodes are probed at a time, and one that is silent holds its permit for 250 ms. */
  @Test
  void aJoinThatHasWaitedTooLongToHearItsAnswerIsToldToWait() {
    bus.vertx().eventBus().consumer("silent", ignored -> {}).completion().await();
    IntStream.range(0, 200).forEach(n -> controller.handle(join("t", "n" + n, "silent")));

    assertThat(controller.handle(join("t", "last", "node")).await()).isEqualTo(new Frame.Busy());
  }

  @Test
  void aNewSessionEndsTheOldOneAndRepeatsTheStartThatWasLost() {
    submit().await();
    await().untilAsserted(() -> assertThat(orders).hasSize(1));
    send(join("next", "a", "node")).await();
    await().untilAsserted(() -> assertThat(orders).containsExactly(orders.get(0), orders.get(0)));
    assertThatThrownBy(send(heartbeat("s"))::await).hasMessageContaining("has ended this session");
  }

  @Test
  void largeDecisionsFillTheCommitQueueByTheirBytes() {
    submitAndHold();
    List<Future<SubmitReport>> updates =
        IntStream.range(0, 100).mapToObj(n -> submit(service(n))).toList();

    assertThatThrownBy(updates.get(99)::await).hasMessageContaining("journal is behind");
    journal.commit.complete(null);
    assertThat(updates.get(20).await().revision()).isEqualTo(21);
  }

  @Test
  void aNodeIsSentALargeLaunchOnce() {
    Resources small = Resources.of(4 * Sizes.MIB, 0.1);
    submit().await();
    MasterCall ask = new MasterCall.AddAsk(Ask.of("t", 3, small, LARGE));
    send(new Frame.Events(
            "a", "s", 0, List.of(new NodeEvent.FromMaster(new ContainerId(7, 1), 1, ask))))
        .await();

    await().until(() -> orders.stream().filter(NodeOrder.Start.class::isInstance).count() == 4);
    assertThat(Codec.encode(orders).length).isBetween(100_000, 110_000);
  }

  @Test
  void aFollowerIsPushedEveryChangeUntilTheLast() {
    List<AppUpdate> updates = new CopyOnWriteArrayList<>();
    submit().await();
    Follower follower =
        new Follower() {
          @Override
          public void update(AppUpdate update, Runnable onSent) {
            updates.add(update);
            onSent.run();
          }

          @Override
          public void lost(Refusal reason) {
            updates.clear();
          }
        };
    loop.call(() -> controller.follow(OWNER.user(), state -> new AppId(1), follower)).await();
    await().until(() -> updates.size() == 1);
    kill(new AppId(1)).await();
    await().until(() -> updates.size() == 2);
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

  @Test
  void aFollowerThatDoesNotReadIsSentNothingMoreAndHoldsUpNoOther() {
    List<Runnable> unread = new CopyOnWriteArrayList<>();
    List<AppState> stalled = new CopyOnWriteArrayList<>();
    List<AppState> reading = new CopyOnWriteArrayList<>();
    submit().await();
    follow(stalled, unread::add);
    follow(reading, Runnable::run);
    await().until(() -> !reading.isEmpty());

    kill(new AppId(1)).await();

    await().until(() -> reading.contains(AppState.KILLED));
    assertThat(stalled).containsExactly(AppState.PENDING);
    unread.get(0).run();
    await().until(() -> stalled.equals(List.of(AppState.PENDING, AppState.KILLED)));
  }

  private void follow(List<AppState> states, Consumer<Runnable> socket) {
    Follower follower =
        new Follower() {
          @Override
          public void update(AppUpdate update, Runnable onSent) {
            socket.accept(onSent);
            states.add(update.app().state());
          }

          @Override
          public void lost(Refusal reason) {
            states.clear();
          }
        };
    loop.call(() -> controller.follow(OWNER.user(), state -> new AppId(1), follower)).await();
  }

  private static AppSpec service(int version) {
    Launch launch = LARGE.withEnv("N", "" + version).withServing(Serving.DEFAULT);
    return AppSpec.ofServices(
        "api", List.of(ServiceSpec.of("api", 1, TaskSpec.DEFAULT_SIZE, launch)));
  }

  private Future<SubmitReport> submit() {
    return submit(SPEC);
  }

  private Future<SubmitReport> submit(AppSpec spec) {
    return loop.call(
        () ->
            controller.decide(
                (engine, now) ->
                    engine.submit(new SubmitRequest(OWNER, spec, MasterSpec.of(spec), null), now)));
  }

  private Future<AppReport> kill(AppId app) {
    return loop.call(() -> controller.decide((engine, now) -> engine.kill(OWNER, app, now)));
  }

  private <R> Future<R> read(Function<Reports, R> question) {
    return loop.call(() -> controller.decide(EngineCall.reading(question)));
  }

  private Future<SubmitReport> submitAndHold() {
    journal.commit = new CompletableFuture<>();
    Future<SubmitReport> submit = submit();
    await().untilAsserted(() -> assertThat(journal.appended).hasSize(3));
    return submit;
  }

  private Future<Frame> actAsNode(Frame frame) {
    if (frame instanceof Frame.Orders batch) {
      orders.addAll(batch.orders());
    }
    return Future.succeededFuture(
        frame instanceof Frame.Probe ? new Frame.NodeStatus(List.of()) : new Frame.Ack());
  }

  private Future<Frame> send(Frame frame) {
    return bus.request(bus.addressOf(Transport.RESOURCE_MANAGER), frame, 30_000);
  }

  private static Frame join(String session, String node, String busAddress) {
    return new Frame.Join(
        session,
        new NodeProfile(node, "store", TaskSpec.DEFAULT_SIZE, "rack", List.of(), "none", "", 1, "")
            .listeningAt(busAddress));
  }

  private static Frame heartbeat(String session) {
    return new Frame.Events("a", session, 0, List.of());
  }
}

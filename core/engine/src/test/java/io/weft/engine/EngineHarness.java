package io.weft.engine;

import static io.weft.engine.EngineHarness.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Launch;
import io.weft.api.Reason;
import io.weft.api.Resources;
import io.weft.api.Revision;
import io.weft.api.ServiceSpec;
import io.weft.api.Serving;
import io.weft.api.Sizes;
import io.weft.api.Task;
import io.weft.api.TaskSpec;
import io.weft.api.scheduler.AppInfo;
import io.weft.api.scheduler.Rank;
import io.weft.api.scheduler.SchedulingPolicy;
import io.weft.api.scheduler.Submission;
import io.weft.engine.apps.SchedulerPlugins;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.decision.Decision;
import io.weft.engine.decision.Effect;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.decision.StateLimits;
import io.weft.engine.query.Reports;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Image;
import io.weft.engine.state.MasterSpec;
import io.weft.engine.tenants.TenantManager;
import io.weft.protocol.Caller;
import io.weft.protocol.Codec;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.EventReport;
import io.weft.protocol.report.NodeReport;
import io.weft.protocol.report.SubmitReport;
import io.weft.protocol.session.NodeEvent;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/**
 * Drives an engine as a ResourceManager would, and writes down its decisions. After every step, the
 * harness checks that the journal alone, and a snapshot alone, each give the engine's own state.
 */
public final class EngineHarness {
  public static final Caller OWNER = new Caller("owner", List.of(), Caller.Role.USER);
  public static final SchedulingPolicy BY_PRIORITY = rankedBy(app -> Rank.of(-app.priority()));

  private final ClusterState committed = new ClusterState();
  private final List<Effect> effects = new ArrayList<>();
  private final StringBuilder transcript = new StringBuilder();
  private final SchedulerPlugins plugins;
  private final EngineLimits limits;
  private ClusterState state;
  private Engine engine;
  private long epoch;
  private long journalBytes;
  private long nowMillis;

  public EngineHarness() {
    this(BY_PRIORITY, EngineLimits.DEFAULT);
  }

  public EngineHarness(SchedulingPolicy policy, EngineLimits limits) {
    this(new SchedulerPlugins(policy), limits);
  }

  public EngineHarness(SchedulerPlugins plugins, EngineLimits limits) {
    this(plugins, limits, FeatureLevel.LATEST);
  }

  public EngineHarness(SchedulerPlugins plugins, EngineLimits limits, int featureLevel) {
    committed.apply(new Entry.FeatureLevelRaised(featureLevel));
    this.plugins = plugins;
    this.limits = limits;
    restart();
  }

  public static SchedulingPolicy rankedBy(Function<AppInfo, Rank> ranking) {
    return new SchedulingPolicy() {
      @Override
      public String place(Submission submission) {
        return submission
            .requestedQueue()
            .map(queue -> "root." + queue.substring("root.".length()))
            .orElse("root.default");
      }

      @Override
      public Rank rank(AppInfo app) {
        return ranking.apply(app);
      }
    };
  }

  public static EngineLimits limits(StateLimits state) {
    EngineLimits usual = EngineLimits.DEFAULT;
    return new EngineLimits(
        usual.nodeTimeout(),
        usual.restartGrace(),
        usual.massLossGrace(),
        usual.masterAttempts(),
        usual.liveApps(),
        usual.finishedApps(),
        usual.finishedAge(),
        usual.quotas(),
        state);
  }

  public static Resources gib(long memory) {
    return Resources.of(memory * Sizes.GIB, 1);
  }

  public static AppSpec spec(String name, int priority) {
    return AppSpec.ofTasks(
            name, List.of(TaskSpec.of("t", 1, TaskSpec.DEFAULT_SIZE, Launch.of("true"))))
        .withPriority(priority);
  }

  /** One service, whose versions differ in their program. */
  public static AppSpec services(String name, String program, int instances, String bus) {
    Launch launch = Launch.of(program).withServing(Serving.DEFAULT);
    return AppSpec.ofServices(
            name,
            List.of(ServiceSpec.of("api", instances, gib(1), launch).withSettle(Duration.ZERO)))
        .withPriority(0)
        .withBus(bus);
  }

  public static NodeProfile node(String id, Resources capacity) {
    return new NodeProfile(
        id, "store", capacity, "rack", List.of(), "none", "http://" + id, 1, id + ".yaml");
  }

  public static NodeProfile node(String id, long gibibytes) {
    return node(id, Resources.of(gibibytes * Sizes.GIB, 64));
  }

  public static ContainerId id(String text) {
    return ContainerId.parse(text).orElseThrow();
  }

  /** Begins the next epoch from what was committed. */
  public void restart() {
    state = ClusterState.restore(stored(committed.snapshot(), Image[].class, Image[]::new));
    engine = new Engine(state, ++epoch, plugins, limits);
  }

  public void join(NodeProfile node, NodeEvent... containers) {
    step(it -> it.join(node, List.of(containers), nowMillis));
  }

  public boolean send(String node, NodeEvent... events) {
    return step(it -> it.onNodeEvents(node, List.of(events), nowMillis));
  }

  public void withTenants(Consumer<TenantManager> call) {
    step(
        it ->
            it.withTenants(
                tenants -> {
                  call.accept(tenants);
                  return true;
                }));
  }

  public void disconnect(String node) {
    engine.disconnect(node);
  }

  public void deregister(String node) {
    engine.deregister(node);
  }

  /** Lets seconds pass in which only these nodes are heard from. */
  public void elapse(int seconds, String... alive) {
    for (int second = 0; second < seconds; second++) {
      tick(1000);
      Stream.of(alive).forEach(this::send);
    }
  }

  public void tick(long millis) {
    nowMillis += millis;
    step(it -> it.tick(millis, nowMillis));
  }

  /** Steps the wall clock, while no time passes. */
  public void setClock(long millis) {
    nowMillis = millis;
  }

  public long nowMillis() {
    return nowMillis;
  }

  /** Lets seconds pass in which the ResourceManager itself does not run. */
  public void pause(int seconds) {
    tick(seconds * 1000L);
  }

  public AppId submit(String name) {
    return submit(new SubmitRequest(OWNER, spec(name, 0), MasterSpec.BATCH, null));
  }

  public AppId submit(SubmitRequest request) {
    return step(it -> it.submit(request, nowMillis)).id();
  }

  /** Makes or updates an app. */
  public SubmitReport deploy(Caller owner, AppSpec spec, String idempotencyKey) {
    return step(
        it ->
            it.submit(
                new SubmitRequest(owner, spec, MasterSpec.SERVICE, idempotencyKey), nowMillis));
  }

  /** With no seconds, it resumes the node. */
  public NodeReport drain(Caller caller, String node, Integer seconds) {
    return step(
        it ->
            it.drain(
                caller, node, seconds == null ? null : nowMillis + seconds * 1000L, nowMillis));
  }

  /** Asks for an instance of an app's first service, as its master would, and makes it ready. */
  public ContainerId addInstance(AppId app, int index) {
    Revision revision = state.app(app).revisions().current();
    ServiceSpec service = revision.spec().services().get(0);
    ContainerId id = state.nextContainerId(epoch);
    Task task =
        new Task(service.name(), index, service.instances(), 1, revision.versionOf(service));
    call(
        master(app),
        new MasterCall.AddAsk(
            Ask.of("for " + id, 1, service.resources(), service.launch()).withFirstTask(task)));
    start(id);
    send(nodeOf(id), new NodeEvent.Ready(id, false));
    return id;
  }

  public void kill(String app) {
    step(it -> it.kill(OWNER, idOf(app), nowMillis));
  }

  /** Takes an id, or a name, which means the newest app of that name. */
  public AppId idOf(String app) {
    return AppId.parse(app)
        .orElseGet(
            () ->
                state.apps().stream()
                    .filter(each -> each.spec().name().equals(app))
                    .map(App::id)
                    .max(AppId::compareTo)
                    .orElseThrow());
  }

  public List<Reason> why(AppId app) {
    return reports().why(state.app(app), nowMillis);
  }

  public void kill(String user, String app) {
    step(it -> it.kill(new Caller(user, List.of(), Caller.Role.USER), idOf(app), nowMillis));
  }

  public void call(ContainerId master, MasterCall call) {
    send(nodeOf(master), new NodeEvent.FromMaster(master, 1, call));
  }

  public void ask(AppId app, String key, int count, Resources size) {
    call(master(app), new MasterCall.AddAsk(Ask.of(key, count, size, Launch.of("true"))));
  }

  public void start(ContainerId container) {
    send(nodeOf(container), new NodeEvent.Started(container, 1000 + container.number(), null));
  }

  public void exit(ContainerId container, int code) {
    send(
        nodeOf(container),
        new NodeEvent.Ended(
            container, Exit.of(ExitCause.EXITED, code, "exited with code " + code)));
  }

  public ContainerId master(AppId app) {
    return state.app(app).containers().master().orElseThrow().id();
  }

  public List<Container> liveTasks(AppId app) {
    return state.app(app).containers().live().stream()
        .filter(container -> container.task() != null)
        .toList();
  }

  public AppReport report(AppId app) {
    return reports().status(state.app(app), null, 1, nowMillis).get();
  }

  /** The messages of the events of one kind, the newest first. */
  public List<String> events(String kind) {
    Stream<EventReport> all = state().events().newestFirst();
    return all.filter(event -> event.kind().equals(kind)).map(EventReport::message).toList();
  }

  public ClusterState state() {
    return state;
  }

  public Reports reports() {
    return engine.reports();
  }

  /** What the engine decides during {@code steps}, as text. */
  public String during(Runnable steps) {
    transcript.setLength(0);
    steps.run();
    return transcript.toString();
  }

  /** The effects since the last call of this method. */
  public List<Effect> takeEffects() {
    List<Effect> taken = List.copyOf(effects);
    effects.clear();
    return taken;
  }

  public String nodeOf(ContainerId id) {
    return state.apps().stream()
        .flatMap(app -> app.containers().find(id).stream())
        .findFirst()
        .orElseThrow()
        .node();
  }

  public <R> R step(Function<Engine, Decision<R>> call) {
    try {
      R reply = commit(call.apply(engine));
      boolean moreMayFit = true;
      while (moreMayFit) {
        moreMayFit = commit(engine.place(3, nowMillis));
      }
      return reply;
    } finally {
      List<Image> snapshot = state.snapshot();
      assertThat(committed.snapshot()).isEqualTo(snapshot);
      ClusterState restored = ClusterState.restore(snapshot);
      assertThat(restored.snapshot()).isEqualTo(snapshot);
      assertThat(accounts(committed)).isEqualTo(accounts(restored));
    }
  }

  private static List<String> accounts(ClusterState state) {
    return state.accounts().all().stream()
        .map(each -> each.user() + ": " + each.liveBytes() + " and " + each.bytes())
        .sorted()
        .toList();
  }

  /** How many bytes of JSON the engine has journaled. */
  public long journalBytes() {
    return journalBytes;
  }

  private <R> R commit(Decision<R> decision) {
    stored(decision.entries(), Entry[].class, Entry[]::new).forEach(committed::apply);
    journalBytes += decision.entries().stream().mapToInt(entry -> Codec.encode(entry).length).sum();
    effects.addAll(decision.effects());
    transcript.append(Transcript.of(decision));
    return decision.reply();
  }

  private static <T> List<T> stored(List<T> values, Class<T[]> type, IntFunction<T[]> array) {
    return List.of(Codec.decode(Codec.encode(values.toArray(array)), type));
  }
}

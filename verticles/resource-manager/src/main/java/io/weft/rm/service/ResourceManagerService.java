package io.weft.rm.service;

import io.vertx.core.Future;
import io.weft.cluster.bus.ControlBus;
import io.weft.journal.Journal;
import io.weft.protocol.Caller;
import io.weft.rm.access.Tokens;
import io.weft.rm.audit.AuditLog;
import io.weft.rm.blobs.BackupWriter;
import io.weft.rm.blobs.BlobIntake;
import io.weft.rm.blobs.Blobs;
import io.weft.rm.settings.ResourceManagerSettings;
import io.weft.rm.state.ReplicatedState;
import java.util.List;
import java.util.function.Function;

/**
 * The only way into a ResourceManager. The HTTP API and the YARN gateway are its clients: they
 * parse a request and say whose it is, and the service decides whether it is allowed.
 *
 * <p>To look at the cluster, call {@link #read}. To change it, call the part for that topic. Any
 * thread may call, and futures complete on the caller's context. A call may also throw its {@link
 * Refusal} at once.
 */
public final class ResourceManagerService {
  /**
   * Who the YARN gateway is when it reads for itself: to host the masters of YARN's apps, and to
   * list those apps as YARN does. What it does for a user, it does as that user.
   */
  public static final Caller GATEWAY = new Caller("yarn-gateway", List.of(), Caller.Role.ADMIN);

  private final ReplicatedState state;
  private final MemberStatus member;
  private final AppService apps;
  private final ScheduleService schedules;
  private final ExternalMasterService masters;
  private final InstanceService instances;
  private final ExecService exec;
  private final LogService logs;
  private final StdinService stdin;
  private final BlobService blobs;
  private final TenantService tenants;
  private final ClusterService cluster;

  /** {@code scheduler} is the plugin that the settings name. */
  public ResourceManagerService(
      ResourceManagerSettings settings,
      ControlBus bus,
      Journal journal,
      ReplicatedState state,
      Blobs storage,
      Tokens tokens,
      String scheduler) {
    NodeClient nodes = new NodeClient(bus);
    BlobIntake intake = new BlobIntake(settings, state, storage);

    this.state = state;
    this.member = new MemberStatus(settings.id(), state, storage.disk());
    this.apps = new AppService(state, storage, intake);
    this.masters = new ExternalMasterService(state);
    this.schedules = new ScheduleService(state, storage);
    this.instances = new InstanceService(state, nodes);
    this.exec = new ExecService(state, nodes, storage.store());
    this.logs = new LogService(state, storage.logs(), nodes);
    this.stdin = new StdinService(state, nodes);
    this.blobs = new BlobService(state, storage, intake, bus.key());
    this.tenants =
        new TenantService(
            settings.id(), state, tokens, new AuditLog(bus.vertx(), settings), storage.space());
    this.cluster =
        new ClusterService(
            bus.vertx(),
            settings,
            journal,
            state,
            new BackupWriter(state, storage, bus.key()),
            storage.replicator(),
            scheduler);
  }

  /**
   * Answers a question on the engine's thread, from the cluster as the caller may see it. The
   * question must be quick, and its answer must keep no reference to the view.
   */
  public <R> Future<R> read(Caller caller, Function<ClusterView, R> question) {
    return state.read(reports -> question.apply(new ClusterView(reports, caller)));
  }

  /**
   * Completes once {@link ClusterView#changes} differs from {@code seen}, or this ResourceManager
   * is no longer active.
   */
  public Future<Void> awaitChange(long seen) {
    return state.onController(active -> active.awaitChange(seen));
  }

  public MemberStatus member() {
    return member;
  }

  public AppService apps() {
    return apps;
  }

  public ExternalMasterService masters() {
    return masters;
  }

  public InstanceService instances() {
    return instances;
  }

  public ScheduleService schedules() {
    return schedules;
  }

  public ExecService exec() {
    return exec;
  }

  public VolumeService volumes() {
    return new VolumeService(state);
  }

  public LogService logs() {
    return logs;
  }

  public StdinService stdin() {
    return stdin;
  }

  public BlobService blobs() {
    return blobs;
  }

  public SecretService secrets() {
    return new SecretService(state);
  }

  public TenantService tenants() {
    return tenants;
  }

  public ClusterService cluster() {
    return cluster;
  }
}

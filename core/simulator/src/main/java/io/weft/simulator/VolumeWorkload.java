package io.weft.simulator;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Launch;
import io.weft.api.Resources;
import io.weft.api.ServiceSpec;
import io.weft.api.Serving;
import io.weft.api.Sizes;
import io.weft.controller.EngineCall;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.query.Reports;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.SubmitReport;
import io.weft.protocol.report.VolumeReport;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Runs a service with volumes, a per-node service with a volume, and two apps that want one fixed
 * port. It updates, crashes, kills and deploys them again, wipes disks and deletes volumes, while
 * {@link VolumePromises} checks the data.
 */
final class VolumeWorkload {
  private static final Resources SIZE = Resources.of(64 * Sizes.MIB, 0.05);
  private static final String STORE = "store";
  private static final String AGENT = "agent";
  private static final List<String> APPS = List.of(STORE, AGENT, "port-a", "port-b");

  /** The ended apps for which a successor has been submitted. */
  private final Set<AppId> replaced = new HashSet<>();

  private final Workload users;
  private final World world;
  private final Timeline time;
  private final @Nullable String queue;
  private boolean wiped;
  private boolean finished;
  private int versions;

  VolumeWorkload(Workload users, World world) {
    this.users = users;
    this.world = world;
    this.time = world.time();
    this.queue = users.anyQueue();
  }

  /** Whether an app of this workload has ended, as it does if it is deployed onto a wiped disk. */
  static boolean hasEnded(AppReport app) {
    return APPS.contains(app.name()) && app.state().isFinal();
  }

  /** Whether the app is per-node, and does not want one instance on each node yet. */
  static boolean lacksNodes(AppReport app, World world) {
    return app.name().equals(AGENT) && app.tasks().total() != world.nodes().size();
  }

  void start() {
    APPS.forEach(name -> users.submitServices(spec(name)));
    scheduleNext();
  }

  /** Until this call, volumes whose folders were wiped are given up, so that their apps settle. */
  void finish() {
    finished = true;
  }

  private void scheduleNext() {
    time.after(
        time.random().nextInt(2500),
        () -> {
          if (!users.isStopped()) {
            users.call(EngineCall.reading(Reports::apps), (apps, epoch) -> act(apps));
          } else if (wiped && !finished) {
            giveUp(VolumeReport.State.MISSING);
          } else {
            return;
          }
          scheduleNext();
        });
  }

  private void act(List<AppReport> all) {
    List<AppReport> apps =
        all.stream()
            .filter(app -> APPS.contains(app.name()) && !replaced.contains(app.id()))
            .toList();
    if (users.isStopped() || apps.isEmpty()) {
      return;
    }
    AppReport app = time.oneOf(apps);
    int dice = time.random().nextInt(20);
    if (app.state().isFinal()) {
      deployAgain(app);
    } else if (dice < 7) {
      update(app);
    } else if (dice < 10) {
      world.promises().allowStops(app.id());
      users.call(
          (engine, now) -> engine.kill(Workload.USER, app.id(), now),
          (killed, epoch) -> deployAgain(app));
    } else if (dice < 16) {
      if (requireNonNull(app.rollout()).reachedRevision() == 0) {
        // A first version that fails ends its app, which stops the other instances.
        world.promises().allowStops(app.id());
      }
      world.crashOneOf(process -> process.grant.app().equals(app.id()));
    } else if (dice < 18) {
      NodeManagerHost node = time.oneOf(world.nodes());
      time.log("the volumes of " + node + " are wiped");
      node.volumes.wipe();
      world.promises().volumes().allowMissingFolders();
      wiped = true;
    } else {
      giveUp(time.oneOf(List.of(VolumeReport.State.MISSING, VolumeReport.State.UNREACHABLE)));
    }
  }

  private void deployAgain(AppReport ended) {
    if (!finished && replaced.add(ended.id())) {
      users.submitServices(spec(ended.name()));
    }
  }

  /**
   * A call may arrive after its app has ended, or at a deposed leader that never knew the app, and
   * must then not make a new one.
   */
  private void update(AppReport app) {
    SubmitRequest request =
        new SubmitRequest(Workload.USER, spec(app.name()), MasterSpec.SERVICE, null);
    users.call(
        (engine, now) ->
            engine.reports().state().findApp(app.id()).filter(live -> !live.hasEnded()).isEmpty()
                ? engine.withVolumes(none -> new SubmitReport(app.id(), 0, 0, false))
                : engine.submit(request, now),
        (reply, epoch) -> {});
  }

  /** Deletes the volumes in this state that no instance uses. */
  private void giveUp(VolumeReport.State state) {
    users.call(
        (engine, now) ->
            engine.withVolumes(
                volumes -> {
                  for (VolumeReport volume : volumes.list(any -> true)) {
                    if (volume.state() == state && volume.container() == null) {
                      time.log("the volume " + volume.name() + " is deleted");
                      world.promises().volumes().giveUp(volume.id());
                      volumes.delete(Workload.USER, any -> true, volume.id(), true, now);
                    }
                  }
                  return true;
                }),
        (reply, epoch) -> {});
  }

  private AppSpec spec(String app) {
    Serving plain =
        new Serving(List.of("http"), null, Duration.ofSeconds(10), Duration.ofSeconds(1), false);
    boolean stores = app.equals(STORE) || app.equals(AGENT);
    Serving serving =
        stores ? plain.withVolumes(List.of("data")) : plain.withFixedPorts(Map.of("http", 8080));
    Launch launch = Launch.of("serve", "version" + ++versions).withServing(serving);
    int instances = app.equals(STORE) ? 2 : app.equals(AGENT) ? 0 : 1;
    ServiceSpec service =
        ServiceSpec.of("api", instances, SIZE, launch)
            .withPerNode(app.equals(AGENT))
            .withSettle(Duration.ZERO)
            .withProbation(Duration.ofMillis(500));
    return AppSpec.ofServices(app, List.of(service)).withQueue(queue);
  }
}

package io.weft.engine.volumes;

import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Refusal;
import io.weft.api.ServiceSpec;
import io.weft.api.Serving;
import io.weft.api.Task;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.decision.Ledger;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Volume;
import io.weft.protocol.VolumeInfo;
import java.util.List;

/** Gives an instance its volumes as it is granted, and keeps each user within the limit. */
public final class VolumeClaims {
  private final Ledger ledger;
  private final ClusterState state;

  public VolumeClaims(Ledger ledger) {
    this.ledger = ledger;
    this.state = ledger.state();
  }

  /** Refuses a spec whose instances would take their owner past the limit on volumes. */
  public static void requireWithinLimit(ClusterState state, String owner, AppSpec spec) {
    long needed = 0;
    for (ServiceSpec service : spec.services()) {
      List<String> names = service.serving().volumes();
      long instances = service.perNode() ? 1 : service.maxInstances();
      long existing =
          state
              .volumes()
              .ofApp(owner, spec.name())
              .map(Volume::info)
              .filter(
                  info -> info.service().equals(service.name()) && names.contains(info.volume()))
              .filter(info -> service.perNode() || info.index() < instances)
              .count();
      needed += Math.max(0, instances * names.size() - existing);
    }
    int held = state.volumes().countOf(owner);
    if (needed > 0 && held + needed > EngineLimits.VOLUMES_PER_USER) {
      throw new Refusal(
          Refusal.Kind.TOO_LARGE,
          "this needs %d more volume(s), and %s has %d of at most %d; see 'weft volumes', and delete some"
              .formatted(needed, owner, held, EngineLimits.VOLUMES_PER_USER));
    }
  }

  /** Makes a container that is being granted the writer of its volumes, and adds those it lacks. */
  public void claim(App app, Ask ask, Entry.ContainerGranted grant) {
    Serving serving = ask.launch() == null ? null : ask.launch().serving();
    if (serving == null || serving.volumes().isEmpty()) {
      return;
    }
    Task task = ask.firstTask();
    List<Volume> existing = state.volumes().of(app, task);
    for (String name : serving.volumes()) {
      Volume volume =
          existing.stream()
              .filter(each -> each.info().volume().equals(name))
              .findFirst()
              .orElseGet(() -> newVolume(app, task, name, grant));
      ledger.record(new Entry.VolumeChanged(volume.writtenBy(grant.container())));
    }
  }

  /** The id has the time in it, since a restored backup gives out containers' numbers again. */
  private static Volume newVolume(App app, Task task, String name, Entry.ContainerGranted grant) {
    VolumeInfo info =
        new VolumeInfo(
            name + "-" + Long.toHexString(grant.atMillis()) + "-" + grant.container().number(),
            app.user(),
            app.spec().name(),
            task.name(),
            task.index(),
            name,
            app.spec().group());
    return new Volume(info, grant.node(), false, null, false);
  }
}

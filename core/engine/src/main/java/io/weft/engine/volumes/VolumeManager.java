package io.weft.engine.volumes;

import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.api.Task;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.decision.Ledger;
import io.weft.engine.nodes.NodeLiveness;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.InstanceGroup;
import io.weft.engine.state.Volume;
import io.weft.engine.state.Volumes;
import io.weft.protocol.Caller;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.FoundVolume;
import io.weft.protocol.VolumeInfo;
import io.weft.protocol.report.VolumeReport;
import io.weft.protocol.session.NodeOrder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Compares the journal's volumes with what the nodes have, and lists and deletes them. */
public final class VolumeManager {
  /** For each node that has reported, the bytes of its volumes by id. This is not journaled. */
  private final Map<String, Map<String, Long>> reported = new HashMap<>();

  private final Ledger ledger;
  private final ClusterState state;
  private final Volumes volumes;
  private final NodeLiveness liveness;

  public VolumeManager(Ledger ledger, NodeLiveness liveness) {
    this.ledger = ledger;
    this.state = ledger.state();
    this.volumes = state.volumes();
    this.liveness = liveness;
  }

  /** Tells a node which volumes a container has, unless the container is about to be stopped. */
  public void onNeeded(Container container) {
    if (container.stopCause() == null && !state.app(container.app()).hasEnded()) {
      List<Volume> own = writtenBy(container);
      ledger.order(
          container.node(),
          new NodeOrder.AttachVolumes(
              container.id(),
              own.stream().map(Volume::info).toList(),
              own.stream().filter(volume -> !volume.created()).map(Volume::info).toList()));
    }
  }

  /** Takes in the list of all volumes on a node's disk. */
  public void onFound(String node, List<FoundVolume> found) {
    Map<String, Long> bytes = new HashMap<>();
    for (FoundVolume each : found) {
      bytes.put(each.info().id(), each.bytes());
      takeIn(node, each.info());
    }
    for (Volume volume : volumes.on(node)) {
      if (volume.deleted() && !bytes.containsKey(volume.id())) {
        ledger.record(new Entry.VolumeForgotten(volume.id()));
      }
    }
    if (volumes.on(node).isEmpty()) {
      reported.remove(node);
    } else {
      reported.put(node, bytes);
    }
  }

  /**
   * Drops the volumes whose folders were never made, so the next instance may go to any node. A
   * node that is away is not told to delete them: after a restore, it may hold data of which the
   * journal knows nothing. It then reports that volume when it returns.
   */
  public void onContainerEnding(Container container) {
    for (Volume volume : writtenBy(container)) {
      if (!volume.created() && liveness.isInTouch(volume.node())) {
        remove(volume);
      } else if (!volume.created()) {
        ledger.record(new Entry.VolumeForgotten(volume.id()));
      }
    }
  }

  public List<VolumeReport> list(Predicate<VolumeInfo> visible) {
    return volumes.all().filter(volume -> visible.test(volume.info())).map(this::report).toList();
  }

  /**
   * Deletes the volume with this name or id, and returns it as it was. If its node is away, the
   * folder is removed when the node returns.
   *
   * @param force whether an instance may then start on an empty volume
   */
  public VolumeReport delete(
      Caller caller, Predicate<VolumeInfo> visible, String name, boolean force, long nowMillis) {
    Volume volume = named(visible, name);
    VolumeReport report = report(volume);
    if (report.container() != null) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "%s is in use by %s; scale its service down or kill its app, and let the instance end"
              .formatted(report.name(), report.container()));
    }
    if (!force && !volumes.isDuplicate(volume) && isWanted(volume.info())) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "the app %s still needs %s, and its instance would start at once without this data; add --force if you want that"
              .formatted(report.app(), report.name()));
    }
    remove(volume);
    String message = "the volume " + report.name() + " of " + report.owner() + " was deleted";
    ledger
        .events()
        .recordClusterAction(caller, "volume-deleted", volume.node(), message, nowMillis);
    return report;
  }

  /**
   * A volume that the journal lacks is younger than a backup that was restored. A volume of a
   * forgotten node has been carried to this node, or its node has a new name.
   */
  private void takeIn(String node, VolumeInfo info) {
    Volume known = volumes.find(info.id()).orElse(null);
    if (known == null) {
      if (state.featureLevel() > FeatureLevel.FIRST) {
        ledger.record(new Entry.VolumeChanged(new Volume(info, node, true, null, false)));
      }
    } else if (known.deleted()) {
      ledger.order(node, new NodeOrder.DeleteVolume(info.id()));
    } else if (known.node().equals(node)
        ? !known.created()
        : state.findNode(known.node()).isEmpty()) {
      ledger.record(new Entry.VolumeChanged(known.foundOn(node)));
    }
  }

  private List<Volume> writtenBy(Container container) {
    App app = state.app(container.app());
    Task task = container.task();
    return task == null || !app.spec().hasServices()
        ? List.of()
        : volumes.of(app, task).stream()
            .filter(volume -> container.id().equals(volume.writer()))
            .toList();
  }

  /** A node that never returns never confirms, so the oldest records make room for new ones. */
  private void remove(Volume volume) {
    ledger.record(new Entry.VolumeChanged(volume.asDeleted()));
    ledger.order(volume.node(), new NodeOrder.DeleteVolume(volume.id()));
    List<Volume> unconfirmed =
        volumes
            .deleted()
            .filter(each -> each.info().owner().equals(volume.info().owner()))
            .toList();
    if (unconfirmed.size() > EngineLimits.VOLUMES_PER_USER) {
      ledger.record(new Entry.VolumeForgotten(unconfirmed.get(0).id()));
    }
  }

  private Volume named(Predicate<VolumeInfo> visible, String name) {
    List<Volume> matches =
        volumes
            .all()
            .filter(volume -> visible.test(volume.info()))
            .filter(volume -> volume.id().equals(name) || volume.info().fullName().equals(name))
            .toList();
    if (matches.isEmpty()) {
      throw Refusal.notFound("you have no volume '" + name + "'; 'weft volumes' lists them");
    }
    if (matches.size() > 1) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "several volumes are named '%s'; give the id of one: %s"
              .formatted(
                  name,
                  matches.stream()
                      .map(
                          each ->
                              "%s (of %s, on %s)"
                                  .formatted(each.id(), each.info().owner(), each.node()))
                      .collect(Collectors.joining(", "))));
    }
    return matches.get(0);
  }

  /** Whether a live app's spec has an instance with this volume. */
  private boolean isWanted(VolumeInfo info) {
    return state.appIndex().unsettled().stream()
        .filter(app -> !app.hasEnded() && app.user().equals(info.owner()))
        .filter(app -> app.spec().name().equals(info.app()))
        .anyMatch(
            app ->
                InstanceGroup.of(app).stream()
                    .map(InstanceGroup::service)
                    .filter(service -> service.name().equals(info.service()))
                    .filter(service -> app.slots().wants(service, info.index()))
                    .anyMatch(service -> service.serving().volumes().contains(info.volume())));
  }

  private VolumeReport report(Volume volume) {
    VolumeInfo info = volume.info();
    ContainerId writer =
        Optional.ofNullable(volume.writer())
            .flatMap(state::findLive)
            .map(Container::id)
            .orElse(null);
    return new VolumeReport(
        info.fullName(),
        info.app(),
        info.service(),
        info.index(),
        volume.node(),
        reported.getOrDefault(volume.node(), Map.of()).getOrDefault(info.id(), 0L),
        info.id(),
        info.volume(),
        info.owner(),
        info.group(),
        stateOf(volume, writer != null),
        writer);
  }

  private VolumeReport.State stateOf(Volume volume, boolean inUse) {
    if (volumes.isDuplicate(volume)) {
      return VolumeReport.State.DUPLICATE;
    }
    if (!liveness.isInTouch(volume.node())) {
      return VolumeReport.State.UNREACHABLE;
    }
    if (volume.created()
        && !reported.getOrDefault(volume.node(), Map.of()).containsKey(volume.id())) {
      return VolumeReport.State.MISSING;
    }
    return inUse ? VolumeReport.State.IN_USE : VolumeReport.State.IDLE;
  }
}

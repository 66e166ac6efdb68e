package io.weft.simulator;

import io.weft.api.ContainerId;
import io.weft.api.Serving;
import io.weft.engine.state.App;
import io.weft.protocol.VolumeInfo;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Checks, from what processes find as they start, that a volume never has two writers, that an
 * empty folder never stands in for the data, and that no two instances share a fixed port.
 */
final class VolumePromises {
  /** The last process that started on a volume of some name, and that volume's id. */
  private record Write(String volume, VirtualProcess process) {}

  private final Map<String, Write> lastWrites = new HashMap<>();
  private final Set<String> givenUp = new HashSet<>();
  private final Timeline time;
  private boolean wiped;

  VolumePromises(Timeline time) {
    this.time = time;
  }

  /** Notes that the owner has deleted a volume, and so expects an empty one next. */
  void giveUp(String id) {
    givenUp.add(id);
  }

  /** Notes that some node has lost its volumes. */
  void allowMissingFolders() {
    wiped = true;
  }

  /** Whether an app's launches may rightly fail, and fail the app if it is new. */
  boolean mayHaveLostData(App app) {
    return wiped
        && app.spec().services().stream()
            .anyMatch(service -> !service.serving().volumes().isEmpty());
  }

  void started(VirtualProcess process, NodeManagerHost node) {
    process.volumes.forEach(volume -> write(process, volume, node.volumes.contentsOf(volume.id())));
    Collection<Integer> ports = fixedPortsOf(process);
    time.check(
        node.running().stream()
            .allMatch(
                other -> other.equals(process) || Collections.disjoint(ports, fixedPortsOf(other))),
        () -> "2: " + process.grant.id() + " was granted a fixed port that is in use on " + node);
  }

  void deleted(NodeManagerHost node, String id, @Nullable List<ContainerId> contents) {
    time.check(
        contents == null || contents.isEmpty() || givenUp.contains(id),
        () -> "9: " + node + " deleted the volume " + id + ", which its owner had not");
    time.check(
        node.running().stream().noneMatch(process -> process.volumeIds().contains(id)),
        () -> "8: " + node + " deleted the volume " + id + " under its writer");
  }

  /**
   * If the folder was wiped in the moment before the start, the process finds none, and no data.
   */
  private void write(
      VirtualProcess process, VolumeInfo volume, @Nullable List<ContainerId> contents) {
    if (contents == null || (givenUp.contains(volume.id()) && isSuperseded(volume))) {
      return;
    }
    ContainerId writer = process.grant.id();
    Write last = lastWrites.put(volume.fullName(), new Write(volume.id(), process));
    if (last != null && (last.volume().equals(volume.id()) || !givenUp.contains(last.volume()))) {
      ContainerId earlier = last.process().grant.id();
      time.check(
          !last.process().isRunning(),
          () -> "8: " + writer + " and " + earlier + " both write to " + volume.fullName());
      time.check(
          contents.contains(earlier),
          () -> "9: " + writer + " finds " + volume.fullName() + " without the data of " + earlier);
    }
    contents.add(writer);
  }

  /** A lost node may still start an instance on a volume that has been deleted and made anew. */
  private boolean isSuperseded(VolumeInfo volume) {
    Write last = lastWrites.get(volume.fullName());
    return last != null && !last.volume().equals(volume.id());
  }

  private static Collection<Integer> fixedPortsOf(VirtualProcess process) {
    Serving serving = process.work.launch().serving();
    return serving == null ? List.of() : serving.fixedPorts().values();
  }
}

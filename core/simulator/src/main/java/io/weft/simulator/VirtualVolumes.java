package io.weft.simulator;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.weft.agent.NodeVolumes;
import io.weft.agent.Uplink;
import io.weft.agent.VolumeDisk;
import io.weft.api.ContainerId;
import io.weft.api.Serving;
import io.weft.protocol.FoundVolume;
import io.weft.protocol.Loop;
import io.weft.protocol.VolumeInfo;
import io.weft.protocol.session.NodeOrder;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The volumes on one host's disk. Each folder holds the containers that have written to it. */
final class VirtualVolumes implements VolumeDisk {
  private final Map<String, VolumeInfo> volumes = new TreeMap<>();
  private final Map<String, List<ContainerId>> contents = new HashMap<>();
  private final NodeManagerHost host;
  private @Nullable NodeVolumes manager;

  VirtualVolumes(NodeManagerHost host) {
    this.host = host;
  }

  /** Begins a new NodeManager's account of the volumes, with the processes that it adopts. */
  void boot(Uplink uplink, Collection<VirtualProcess> adopted) {
    manager = new NodeVolumes(this, uplink::send);
    manager().refresh().onFailure(cause -> host.time.violate(cause.toString()));
    adopted.forEach(process -> manager().adopt(process.grant.id(), process.volumeIds()));
  }

  NodeVolumes manager() {
    return requireNonNull(manager);
  }

  /** Completes once the process may start. */
  Future<?> attach(VirtualProcess process) {
    Serving serving = process.work.launch().serving();
    if (serving == null || serving.volumes().isEmpty()) {
      return Future.succeededFuture();
    }
    if (host.world.flaws().contains(Flaw.NO_WRITER_CHECK)) {
      List.copyOf(manager().writers().values()).forEach(manager()::release);
    }
    return manager().attach(process.grant.id()).onSuccess(attached -> process.volumes = attached);
  }

  void deliver(NodeOrder order) {
    if (order instanceof NodeOrder.AttachVolumes answer
        && host.world.flaws().contains(Flaw.NO_FOLDER_CHECK)) {
      answer.volumes().forEach(this::makeFolder);
    }
    manager().deliver(order);
  }

  /** What a folder holds, or null if there is no such folder. A process may add to it. */
  @Nullable List<ContainerId> contentsOf(String id) {
    return contents.get(id);
  }

  /** Loses every folder, as a new disk or a careless operator does. */
  void wipe() {
    volumes.clear();
    contents.clear();
  }

  @Override
  public Future<List<FoundVolume>> list() {
    return Future.succeededFuture(
        volumes.values().stream().map(volume -> new FoundVolume(volume, 0)).toList());
  }

  /** The NodeManager may end before the folder is made, or between that and its report. */
  @Override
  public Future<Void> create(VolumeInfo volume, ContainerId container) {
    Promise<Void> made = Promise.promise();
    Loop loop = host.loop();
    loop.after(
        host.time.random().nextInt(300),
        () -> {
          makeFolder(volume);
          loop.after(host.time.random().nextInt(300), made::complete);
        });
    return made.future();
  }

  @Override
  public Future<Void> delete(String id) {
    host.world.promises().volumes().deleted(host, id, contents.remove(id));
    volumes.remove(id);
    return Future.succeededFuture();
  }

  private void makeFolder(VolumeInfo volume) {
    volumes.put(volume.id(), volume);
    contents.putIfAbsent(volume.id(), new ArrayList<>());
  }
}

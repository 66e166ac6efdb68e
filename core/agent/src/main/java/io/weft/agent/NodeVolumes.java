package io.weft.agent;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.protocol.FoundVolume;
import io.weft.protocol.VolumeInfo;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hands a node's volumes to its containers, to one container at a time. The ResourceManager keeps
 * to that too, but cannot know whether a container that it has declared lost still runs. Use it on
 * the node's loop.
 */
public final class NodeVolumes {
  private static final Logger LOG = LoggerFactory.getLogger(NodeVolumes.class);

  /** A container that has asked for its volumes. {@code volumes} is null until it is told them. */
  private record Waiter(Promise<List<VolumeInfo>> attached, @Nullable List<VolumeInfo> volumes) {}

  private final Map<ContainerId, Waiter> waiters = new TreeMap<>();
  private final Map<String, ContainerId> writers = new TreeMap<>();
  private final Set<String> toDelete = new TreeSet<>();
  private final VolumeDisk disk;
  private final Consumer<NodeEvent> reporter;
  private List<FoundVolume> found = List.of();

  public NodeVolumes(VolumeDisk disk, Consumer<NodeEvent> reporter) {
    this.disk = disk;
    this.reporter = reporter;
  }

  /** Looks at the disk, and reports any change. Call it before the node joins, and now and then. */
  public Future<Void> refresh() {
    return list(false);
  }

  /** Notes the volumes of a container that an earlier NodeManager launched. */
  public void adopt(ContainerId container, List<String> ids) {
    ids.forEach(id -> writers.put(id, container));
  }

  /**
   * Completes once a container is the only writer of its volumes. It fails with a {@link Refusal}
   * if a volume's folder is gone, since an empty folder must never stand in for the data.
   */
  public Future<List<VolumeInfo>> attach(ContainerId container) {
    Waiter waiter = new Waiter(Promise.promise(), null);
    waiters.put(container, waiter);
    reporter.accept(new NodeEvent.NeedsVolumes(container));
    return waiter.attached().future();
  }

  /** Call this once no process of a container is left, and none can be launched. */
  public void release(ContainerId container) {
    Optional.ofNullable(waiters.remove(container))
        .ifPresent(waiter -> waiter.attached().tryFail("it has ended"));
    if (writers.values().removeIf(container::equals)) {
      proceed();
    }
  }

  /** The ids of the volumes that are in use, each with its container. */
  public Map<String, ContainerId> writers() {
    return Collections.unmodifiableMap(writers);
  }

  /** The events that a new session must repeat. */
  public List<NodeEvent> status() {
    List<NodeEvent> events = new ArrayList<>(List.of(new NodeEvent.HasVolumes(found)));
    waiters.keySet().forEach(container -> events.add(new NodeEvent.NeedsVolumes(container)));
    return events;
  }

  /** Ignores the orders that are not about volumes. */
  public void deliver(NodeOrder order) {
    if (order instanceof NodeOrder.DeleteVolume deletion) {
      toDelete.add(deletion.id());
      proceed();
    } else if (order instanceof NodeOrder.AttachVolumes answer
        && waiters.containsKey(answer.container())) {
      Waiter waiter = waiters.get(answer.container());
      if (answer.toCreate().isEmpty()) {
        waiters.put(answer.container(), new Waiter(waiter.attached(), answer.volumes()));
        proceed();
      } else {
        Future.all(
                answer.toCreate().stream()
                    .map(volume -> disk.create(volume, answer.container()))
                    .toList())
            .compose(created -> list(true))
            .onSuccess(listed -> reporter.accept(new NodeEvent.NeedsVolumes(answer.container())))
            .onFailure(waiter.attached()::tryFail);
      }
    }
  }

  /** Carries out the deletions and the attachments for which no writer is in the way. */
  private void proceed() {
    for (String id : List.copyOf(toDelete)) {
      if (!writers.containsKey(id)) {
        toDelete.remove(id);
        disk.delete(id)
            .compose(deleted -> list(true))
            .onFailure(
                cause -> LOG.warn("cannot delete the volume {}: {}", id, IoErrors.describe(cause)));
      }
    }
    for (ContainerId container : List.copyOf(waiters.keySet())) {
      Waiter waiter = waiters.get(container);
      List<VolumeInfo> volumes = waiter == null ? null : waiter.volumes();
      if (volumes != null && volumes.stream().map(VolumeInfo::id).noneMatch(writers::containsKey)) {
        volumes.forEach(volume -> writers.put(volume.id(), container));
        Promise<List<VolumeInfo>> attached = requireNonNull(waiters.remove(container)).attached();
        refresh()
            .map(listed -> requireFound(volumes))
            .onComplete(attached::tryComplete, attached::tryFail);
      }
    }
  }

  private List<VolumeInfo> requireFound(List<VolumeInfo> volumes) {
    for (VolumeInfo volume : volumes) {
      if (found.stream().noneMatch(each -> each.info().id().equals(volume.id()))) {
        throw Refusal.invalid(
            "its volume %s is missing from the node; put volumes/%s back into the node's data folder, or give the data up with 'weft volumes delete --force %1$s'"
                .formatted(volume.fullName(), volume.id()));
      }
    }
    return volumes;
  }

  private Future<Void> list(boolean alwaysReports) {
    return disk.list()
        .map(
            now -> {
              boolean reports = alwaysReports || !now.equals(found);
              found = now;
              if (reports) {
                reporter.accept(new NodeEvent.HasVolumes(now));
              }
              return now;
            })
        .mapEmpty();
  }
}

package io.weft.protocol.session;

import static java.util.stream.Collectors.toSet;

import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.api.Endpoint;
import io.weft.api.Exit;
import io.weft.api.Usage;
import io.weft.protocol.FoundVolume;
import io.weft.protocol.Tagged;
import io.weft.protocol.alerts.PostResult;
import io.weft.protocol.bus.DataRequest;
import io.weft.protocol.bus.Interest;
import io.weft.protocol.bus.Routes;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.proxy.ProxyStatus;
import io.weft.protocol.traffic.BusTraffic;
import io.weft.protocol.traffic.ProxyTraffic;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A message from a NodeManager to the ResourceManager. Every event is safe to repeat. */
@Tagged
public sealed interface NodeEvent {
  /** An event that is about one container, and not about the node. */
  interface OfContainer {
    ContainerId container();
  }

  static Set<ContainerId> containersIn(List<NodeEvent> events) {
    return events.stream()
        .filter(OfContainer.class::isInstance)
        .map(event -> ((OfContainer) event).container())
        .collect(toSet());
  }

  /** The node holds this container but has not started it. Sent only when joining. */
  record Preparing(ContainerId container) implements NodeEvent, OfContainer {}

  /**
   * The container waits for its image. Send this when a pull begins, at most once a second while it
   * goes on, and again at each join. The container's next {@link Started} or {@link Ended} ends the
   * wait.
   *
   * @param totalBytes 0 while it is unknown
   * @param note what goes on besides a download, such as "unpacking"; or null
   */
  record Pulling(ContainerId container, long doneBytes, long totalBytes, @Nullable String note)
      implements NodeEvent, OfContainer {}

  record Started(ContainerId container, long pid, @Nullable Endpoint endpoint)
      implements NodeEvent, OfContainer {}

  /**
   * An instance is ready. If it has a health check, the event is sent again with {@code healthy}
   * once the check has kept passing.
   */
  record Ready(ContainerId container, boolean healthy) implements NodeEvent, OfContainer {}

  /**
   * A container's routes, and the routes that it needs. Both are sent whole at the start of each
   * session, and the ResourceManager then answers with a snapshot. A whole announcement without an
   * interest asks for all routes.
   */
  record Announced(ContainerId container, Routes routes, @Nullable Interest interest)
      implements NodeEvent, OfContainer {}

  record DataCalled(ContainerId container, DataRequest request) implements NodeEvent, OfContainer {}

  record FromProxy(ContainerId container, ProxyStatus status) implements NodeEvent, OfContainer {}

  /** A report that is lost with its session is not repeated. */
  record ProxyMeasured(ContainerId container, ProxyTraffic traffic)
      implements NodeEvent, OfContainer {}

  /** A report that is lost with its session is not repeated. */
  record BusMeasured(ContainerId container, BusTraffic traffic) implements NodeEvent, OfContainer {}

  /** The container is ready to be launched, and waits for {@link NodeOrder.AttachVolumes}. */
  record NeedsVolumes(ContainerId container) implements NodeEvent, OfContainer {}

  /** All volumes on the node's disk. It is sent at each join, and after each change. */
  record HasVolumes(List<FoundVolume> volumes) implements NodeEvent {}

  /** The container should have ended, but survives every kill. The node keeps trying. */
  record Stuck(ContainerId container, String reason) implements NodeEvent, OfContainer {}

  /** The container's processes have ended, but its outputs or checkpoint cannot be stored yet. */
  record UploadDelayed(ContainerId container, String reason) implements NodeEvent, OfContainer {}

  /**
   * None of the container's processes is left. The node repeats this event until it gets {@link
   * NodeOrder.Forget}.
   */
  record Ended(ContainerId container, Exit exit) implements NodeEvent, OfContainer {}

  record Sampled(ContainerId container, Usage usage) implements NodeEvent, OfContainer {}

  /** A call that the node relays for the master in one of its containers. */
  record FromMaster(ContainerId container, long number, MasterCall call)
      implements NodeEvent, OfContainer {}

  /**
   * The result of the node's own health checks.
   *
   * @param problem null if the node is healthy
   * @param evicts whether the node's containers should move elsewhere
   * @param lowDisk whether the check of its disk is among those that fail
   */
  record Checked(@Nullable String problem, boolean evicts, boolean lowDisk) implements NodeEvent {}

  /** Answers a {@link NodeOrder.PostAlert}. If this event is lost, the order is repeated. */
  record AlertPosted(String id, PostResult result) implements NodeEvent {}

  /** The node's services keep something for this app, until they get {@link NodeOrder.AppOver}. */
  record Serves(AppId app) implements NodeEvent {}

  /**
   * The node's services keep data that the app may still read. This event is sent before the
   * container's {@link Ended}.
   */
  record KeepsData(AppId app) implements NodeEvent {}

  /**
   * What the node's services keep for the app is filling the disk, and is removed only if the app
   * ends.
   */
  record FillsDisk(AppId app, String reason) implements NodeEvent {}
}

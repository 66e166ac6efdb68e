package io.weft.protocol.session;

import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.api.Launch;
import io.weft.protocol.SignedGrant;
import io.weft.protocol.Tagged;
import io.weft.protocol.VolumeInfo;
import io.weft.protocol.alerts.Post;
import io.weft.protocol.bus.DataAnswer;
import io.weft.protocol.bus.RouteUpdate;
import io.weft.protocol.master.MasterEvent;
import io.weft.protocol.proxy.ProxyUpdate;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A message from the ResourceManager to a NodeManager. Every order is safe to repeat. */
@Tagged
public sealed interface NodeOrder {
  record Start(ContainerId container, SignedGrant grant) implements NodeOrder {}

  /**
   * Gives the node a large launch once. Later grants in this session name the launch by its slot.
   */
  record KeepLaunch(int slot, Launch launch) implements NodeOrder {}

  /** Stops a container. If {@code grace} is null, the container's own grace applies. */
  record Stop(ContainerId container, @Nullable Duration grace) implements NodeOrder {}

  /** Lets a container run for this long from its start, unless it may already run longer. */
  record Extend(ContainerId container, Duration timeout) implements NodeOrder {}

  /** The container's exit is in the journal, so the node may forget the container. */
  record Forget(ContainerId container) implements NodeOrder {}

  /**
   * Answers {@link NodeEvent.NeedsVolumes}. If some of the volumes are {@code toCreate}, the node
   * makes their folders and asks again. So the journal knows of a folder before anything is in it.
   */
  record AttachVolumes(ContainerId container, List<VolumeInfo> volumes, List<VolumeInfo> toCreate)
      implements NodeOrder {}

  /** Removes a volume's folder, once no container uses it. */
  record DeleteVolume(String id) implements NodeOrder {}

  /** Answers a {@link NodeEvent.Serves}, once the app has ended and holds nothing. */
  record AppOver(AppId app) implements NodeOrder {}

  /**
   * A client is reading all that the app's tasks print, so the tasks must wait when it falls
   * behind.
   */
  record ReaderAttached(AppId app) implements NodeOrder {
    /** How long the order holds unless it is repeated. */
    public static final Duration LEASE = Duration.ofSeconds(20);
  }

  record ToMaster(ContainerId container, MasterEvent event) implements NodeOrder {}

  /** A route update for some of the node's containers. */
  record ToBus(List<ContainerId> containers, RouteUpdate news) implements NodeOrder {}

  record ToProxy(ContainerId container, ProxyUpdate update) implements NodeOrder {}

  record DataAnswered(ContainerId container, DataAnswer answer) implements NodeOrder {}

  /** Makes one try at an alert, and answers with {@link NodeEvent.AlertPosted}. */
  record PostAlert(Post post) implements NodeOrder {}
}

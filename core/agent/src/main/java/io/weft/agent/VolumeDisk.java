package io.weft.agent;

import io.vertx.core.Future;
import io.weft.api.ContainerId;
import io.weft.protocol.FoundVolume;
import io.weft.protocol.VolumeInfo;
import java.util.List;

/**
 * The folders of a node's volumes. A real node has a disk, and the simulator has a virtual one.
 * Calls are carried out in their order, and complete on the node's loop.
 */
public interface VolumeDisk {
  /** The volumes whose folders are there. */
  Future<List<FoundVolume>> list();

  /** Makes a volume's folder durably for a container's user, unless it is there. */
  Future<Void> create(VolumeInfo volume, ContainerId container);

  /** Does nothing if the folder is gone already. */
  Future<Void> delete(String id);
}

package io.weft.engine.state;

import io.weft.api.ContainerId;
import io.weft.protocol.VolumeInfo;
import org.jspecify.annotations.Nullable;

/**
 * A folder on one node, which outlives the instances that use it.
 *
 * @param created whether the node has made the folder. No instance starts before that is recorded,
 *     so a volume that is not created holds no data.
 * @param writer the last container that was granted the volume, which may have ended
 * @param deleted whether the volume is only remembered until its node has removed the folder
 */
public record Volume(
    VolumeInfo info, String node, boolean created, @Nullable ContainerId writer, boolean deleted) {
  public String id() {
    return info.id();
  }

  public Volume writtenBy(ContainerId container) {
    return new Volume(info, node, created, container, deleted);
  }

  public Volume foundOn(String finder) {
    return new Volume(info, finder, true, writer, deleted);
  }

  public Volume asDeleted() {
    return new Volume(info, node, created, null, true);
  }

  Volume withGroup(@Nullable String group) {
    return new Volume(info.withGroup(group), node, created, writer, deleted);
  }
}

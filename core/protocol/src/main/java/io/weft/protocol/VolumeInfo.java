package io.weft.protocol;

import org.jspecify.annotations.Nullable;

/**
 * Says whose a volume is. The journal and the volume's node both store it, so a ResourceManager
 * that was restored from an older backup learns of the volume again.
 *
 * @param id names the folder on the node, and is never given to another volume
 * @param owner the app's owner
 * @param app the app's name
 * @param service the service's name
 * @param index the instance's index
 * @param volume the name that the service's spec gives it
 * @param group the group that the app last had, or null
 */
public record VolumeInfo(
    String id,
    String owner,
    String app,
    String service,
    int index,
    String volume,
    @Nullable String group) {
  /** The name for people, such as {@code shop.db.0.data}. */
  public String fullName() {
    return app + "." + service + "." + index + "." + volume;
  }

  public VolumeInfo withGroup(@Nullable String newGroup) {
    return new VolumeInfo(id, owner, app, service, index, volume, newGroup);
  }
}

package io.weft.protocol.report;

import io.weft.api.ContainerId;
import org.jspecify.annotations.Nullable;

/**
 * A volume.
 *
 * @param name the app, the service, the index and the volume, joined by dots
 * @param bytes as its node last measured it, or 0 if the node has not said
 * @param id tells apart two volumes of one name
 * @param volume the name that the service's spec gives it
 * @param container the instance that uses it, or null
 */
public record VolumeReport(
    String name,
    String app,
    String service,
    int index,
    String node,
    long bytes,
    String id,
    String volume,
    String owner,
    @Nullable String group,
    State state,
    @Nullable ContainerId container) {

  /** Whether an instance could use the volume. */
  public enum State {
    IN_USE,
    IDLE,
    /** Its node is out of touch, lost or forgotten. */
    UNREACHABLE,
    /** Its node is in touch, and does not have the folder. */
    MISSING,
    /** A node has brought it along, but another volume has its name and is used instead. */
    DUPLICATE
  }
}

package io.weft.api.scheduler;

import io.weft.api.AppId;
import io.weft.api.Resources;
import io.weft.api.Sizes;

/**
 * A view of an admitted app. The view is valid only during the call that it is passed to. Only the
 * engine implements this interface.
 */
public interface AppInfo {
  AppId id();

  String user();

  QueueInfo queue();

  int priority();

  /** The total size of the app's live containers. */
  Resources allocated();

  /** The total size of the containers that the app is waiting for. */
  Resources waiting();

  /**
   * Hadoop's size-based weight, which gives a larger app a larger share. It is the natural
   * logarithm of 2 plus the MiB of memory that the app holds and waits for.
   */
  default double sizeBasedWeight() {
    return Math.log(2 + (double) allocated().plus(waiting()).memoryBytes() / Sizes.MIB);
  }
}

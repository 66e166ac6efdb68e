package io.weft.api.scheduler;

import io.weft.api.AppId;
import io.weft.api.Resources;
import io.weft.api.Sizes;

/** An admitted app, valid during one call. Only the engine implements this. */
public interface AppInfo {
  AppId id();

  String user();

  QueueInfo queue();

  int priority();

  /** The sum of its live containers. */
  Resources allocated();

  /** The sum of the containers that it waits for. */
  Resources waiting();

  /**
   * Hadoop's size-based weight, which gives a larger app a larger share. It is the natural
   * logarithm of 2 plus the MiB of memory that the app holds and waits for.
   */
  default double sizeBasedWeight() {
    return Math.log(2 + (double) allocated().plus(waiting()).memoryBytes() / Sizes.MIB);
  }
}

package io.weft.api.scheduler;

import io.weft.api.AppId;
import io.weft.api.Resources;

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
}

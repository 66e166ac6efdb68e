package io.weft.api;

/** Where a container stands. It holds its resources until it has ended. */
public enum ContainerState {
  GRANTED,
  RUNNING,
  ENDED
}

package io.weft.api;

/** The state of a container. A container holds its resources until it has ended. */
public enum ContainerState {
  GRANTED,
  RUNNING,
  ENDED
}

package io.weft.api;

/** Where an app stands. A final state never changes. */
public enum AppState {
  /** No container that holds resources has started yet. */
  PENDING,
  RUNNING,
  SUCCEEDED,
  FAILED,
  KILLED;

  public boolean isFinal() {
    return this != PENDING && this != RUNNING;
  }
}

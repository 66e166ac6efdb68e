package io.weft.api;

/** The state of an app. Once an app is in a final state, its state never changes. */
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

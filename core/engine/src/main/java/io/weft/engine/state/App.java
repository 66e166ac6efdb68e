package io.weft.engine.state;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.AppState;
import io.weft.api.Resources;
import io.weft.api.scheduler.AppInfo;
import io.weft.engine.state.Entry.AppEnded;
import io.weft.engine.state.Entry.AppSubmitted;
import org.jspecify.annotations.Nullable;

/** An admitted app. */
public final class App implements AppInfo {
  private final AppSubmitted submitted;
  private final AppContainers containers = new AppContainers();
  private Asks asks = new Asks();
  private Handover handover;
  private @Nullable AppEnded ended;

  App(AppSubmitted submitted, Handover handover) {
    this.submitted = submitted;
    this.handover = handover;
  }

  @Override
  public AppId id() {
    return submitted.app();
  }

  @Override
  public String user() {
    return submitted.user();
  }

  @Override
  public String queue() {
    return submitted.queue();
  }

  @Override
  public int priority() {
    return submitted.spec().priority();
  }

  @Override
  public Resources allocated() {
    return containers.allocated();
  }

  public AppSubmitted submitted() {
    return submitted;
  }

  public AppSpec spec() {
    return submitted.spec();
  }

  public AppContainers containers() {
    return containers;
  }

  public Asks asks() {
    return asks;
  }

  public Handover handover() {
    return handover;
  }

  public @Nullable AppEnded ended() {
    return ended;
  }

  public boolean hasEnded() {
    return ended != null;
  }

  /** Whether it has ended and holds nothing any more. */
  public boolean isSettled() {
    return hasEnded() && containers.liveCount() == 0;
  }

  public AppState state() {
    if (ended != null) {
      return ended.outcome().state();
    }
    return containers.workStarted() ? AppState.RUNNING : AppState.PENDING;
  }

  void end(AppEnded end) {
    ended = end;
    asks = new Asks();
    handover = Handover.empty();
  }
}

package io.weft.engine.state;

import io.weft.api.AppSpec;
import io.weft.protocol.Footprint;

/**
 * Estimates the memory that one app takes in the state, and keeps its owner's account in {@link
 * MemoryAccounts} up to date.
 */
public final class AppMemory {
  private final App app;
  private final MemoryAccounts accounts;
  private long specBytes;
  private long plannedBytes;
  private long unjournaledBytes;
  private int liveReruns;
  private long chargedLive;
  private long chargedHistory;

  AppMemory(App app, MemoryAccounts accounts) {
    this.app = app;
    this.accounts = accounts;
  }

  public long bytes() {
    return chargedLive + chargedHistory;
  }

  /** Whether the app could be forgotten: it has settled, and no live rerun reads its outputs. */
  public boolean isHistory() {
    return app.isSettled() && liveReruns == 0;
  }

  /** How far the app has grown beyond what was set aside for its spec. */
  public long overrunBytes() {
    return Math.max(0, workBytes() - plannedBytes) + unjournaledBytes;
  }

  /** How many bytes the app would grow by if it had these revisions. */
  public long growthWith(Revisions revisions) {
    AppSpec wanted = revisions.current().spec();
    return Footprint.of(revisions)
        - Footprint.of(app.revised())
        + Math.max(workBytes(), MemoryCosts.planned(wanted, 0))
        - Math.max(workBytes(), plannedBytes);
  }

  /**
   * Counts what the engine keeps for the app outside the journal, such as routes. Only the engine's
   * own copy of the state has such bytes. A negative amount releases them.
   */
  public void addUnjournaled(long bytes) {
    unjournaledBytes += bytes;
    update();
  }

  /** Call this when the spec, the queue or the revisions have changed. */
  void measureSpec() {
    specBytes =
        MemoryCosts.ofSubmit(app.submitted())
            + Footprint.of(app.revised())
            + Footprint.of(app.extended())
            + app.sharedSecrets().stream().mapToLong(Footprint::of).sum();
    plannedBytes = MemoryCosts.planned(app.spec(), app.inheritedTasks());
  }

  void countLiveRerun(int sign) {
    liveReruns += sign;
    update();
  }

  void update() {
    long bytes =
        specBytes
            + (app.hasEnded() ? workBytes() : Math.max(workBytes(), plannedBytes))
            + app.launchBytes()
            + app.pins().bytes()
            + app.slots().bytes()
            + Footprint.of(app.ended())
            + (long) app.logs().bundles().size() * MemoryCosts.LOG_BUNDLE_BYTES
            + unjournaledBytes;
    charge(isHistory() ? 0 : bytes, isHistory() ? bytes : 0);
  }

  void release() {
    charge(0, 0);
  }

  private long workBytes() {
    return app.containers().bytes()
        + app.asks().bytes()
        + Footprint.of(app.recovery().checkpoint());
  }

  private void charge(long live, long history) {
    accounts.charge(
        app.user(),
        live - chargedLive,
        history - chargedHistory,
        Long.signum(history) - Long.signum(chargedHistory));
    chargedLive = live;
    chargedHistory = history;
  }
}

package io.weft.journal.raft;

import io.weft.protocol.Loop;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;

/**
 * The time that MicroRaft sees. Its timeouts are whole seconds, so this runs fast enough to make
 * ten of them the takeover timeout. It all but stands still while its own thread does, so a member
 * that was starved or paused does not blame the silence on the others.
 */
public final class RaftClock extends Clock {
  static final int TIMEOUT_SECONDS = 10;
  static final long TIMEOUT_MILLIS = TIMEOUT_SECONDS * 1000L;

  private final Loop loop;
  private final long timeoutMillis;
  private long readAtMillis;
  private long awakeMillis;

  /** From the start, a leader that was never heard is overdue. */
  private long skippedTimeouts = 1;

  public RaftClock(Loop loop, Duration timeout) {
    this.loop = loop;
    this.timeoutMillis = timeout.toMillis();
    this.readAtMillis = loop.uptimeMillis();
  }

  public long timeoutMillis() {
    return timeoutMillis;
  }

  /**
   * Real milliseconds, but for those of its thread's pauses. Read it several times in a timeout.
   */
  public long awakeMillis() {
    long now = loop.uptimeMillis();
    awakeMillis += Math.min(now - readAtMillis, timeoutMillis / 5);
    readAtMillis = now;
    return awakeMillis;
  }

  /** Makes the leader overdue at once. */
  public void skipTimeout() {
    skippedTimeouts++;
  }

  long toReal(long raftMillis) {
    return Math.max(1, raftMillis * timeoutMillis / TIMEOUT_MILLIS);
  }

  @Override
  public long millis() {
    return awakeMillis() * TIMEOUT_MILLIS / timeoutMillis + skippedTimeouts * TIMEOUT_MILLIS;
  }

  @Override
  public Instant instant() {
    return Instant.ofEpochMilli(millis());
  }

  @Override
  public ZoneId getZone() {
    return ZoneOffset.UTC;
  }

  @Override
  public Clock withZone(ZoneId zone) {
    return this;
  }
}

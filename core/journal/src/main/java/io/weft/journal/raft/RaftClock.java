package io.weft.journal.raft;

import io.weft.protocol.Loop;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;

/**
 * The clock that MicroRaft sees. MicroRaft's timeouts are whole seconds, so this clock is scaled to
 * make ten of its seconds last one takeover timeout. The clock almost stops while the journal's
 * thread is stalled, so a member that was starved or paused does not blame the silence on its
 * peers.
 */
public final class RaftClock extends Clock {
  static final int TIMEOUT_SECONDS = 10;
  static final long TIMEOUT_MILLIS = TIMEOUT_SECONDS * 1000L;

  private final Loop loop;
  private final long timeoutMillis;
  private long readAtMillis;
  private long awakeMillis;

  /**
   * Starts at 1, so that a member which has never heard from a leader starts an election at once.
   */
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
   * Real milliseconds, without the pauses of the journal's thread. A long gap between two calls
   * counts as a pause, so call this several times in each timeout.
   */
  public long awakeMillis() {
    long now = loop.uptimeMillis();
    awakeMillis += Math.min(now - readAtMillis, timeoutMillis / 5);
    readAtMillis = now;
    return awakeMillis;
  }

  /** Moves the clock on by one timeout, so that the leader is overdue at once. */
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

package io.weft.simulator;

import io.vertx.core.Future;
import io.weft.protocol.Loop;
import io.weft.protocol.session.Frame;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;

/** A machine with one daemon, which may be stopped, crashed, paused and started again. */
abstract class Host {
  final String name;
  final World world;
  final Timeline time;
  private final Map<String, Function<Frame, Future<Frame>>> handlers = new HashMap<>();
  private Incarnation incarnation;
  private Loop loop;
  private long clockOffsetMillis;

  Host(String name, World world) {
    this.name = name;
    this.world = world;
    this.time = world.time();
    this.incarnation = new Incarnation(time, this::wallMillis);
    this.loop = incarnation.newThread();
    incarnation.end();
  }

  abstract void boot();

  /**
   * Shuts the daemon down as after SIGTERM, and then runs {@code exit}, unless the daemon has
   * crashed meanwhile.
   */
  abstract void shutDown(Runnable exit);

  /**
   * Sets how far the host's wall clock is ahead of virtual time. Its monotonic clock stays as it
   * is.
   */
  void setClockOffset(long millis) {
    clockOffsetMillis = millis;
  }

  private long wallMillis() {
    return time.nowMillis() + clockOffsetMillis;
  }

  Incarnation incarnation() {
    return incarnation;
  }

  /** The event loop of the daemon's current incarnation. */
  Loop loop() {
    return loop;
  }

  Map<String, Function<Frame, Future<Frame>>> handlers() {
    return handlers;
  }

  final void start() {
    if (incarnation.hasEnded()) {
      incarnation = new Incarnation(time, this::wallMillis);
      loop = incarnation.newThread();
      handlers.clear();
      boot();
    }
  }

  /**
   * Sends SIGTERM. Returns an action that kills this incarnation of the daemon, if it has not
   * exited by then.
   */
  final Runnable stop() {
    Incarnation stopping = incarnation;
    Runnable exit =
        () -> {
          if (!stopping.hasEnded()) {
            crash();
          }
        };
    loop.execute(() -> shutDown(exit));
    return exit;
  }

  void crash() {
    incarnation.end();
  }

  @Override
  public String toString() {
    return name;
  }
}

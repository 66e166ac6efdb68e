package io.weft.it.support;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.stream.IntStream;

/**
 * Hands out ports that stay free until the test binds them: each test JVM has a range of its own,
 * below those that the kernel gives to connections.
 */
public final class Ports {
  private static final int PER_JVM = 1_000;
  private static final int FIRST = 10_000 + PER_JVM * (Integer.getInteger("weft.fork", 0) % 10);

  private static int handedOut;

  private Ports() {}

  public static int free() {
    return freeRange(1);
  }

  /** Returns the first of so many in a row. */
  public static synchronized int freeRange(int count) {
    for (int tries = 0; tries < PER_JVM / count; tries++) {
      int first = FIRST + handedOut % (PER_JVM - count);
      handedOut += count;
      if (IntStream.range(first, first + count).allMatch(Ports::isFree)) {
        return first;
      }
    }
    throw new AssertionError("no " + count + " ports in a row are free from " + FIRST + " on");
  }

  private static boolean isFree(int port) {
    try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return socket.isBound();
    } catch (IOException taken) {
      return false;
    }
  }
}

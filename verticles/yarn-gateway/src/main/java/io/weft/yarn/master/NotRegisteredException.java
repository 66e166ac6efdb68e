package io.weft.yarn.master;

/** Tells an AM to register, and to repeat its resource requests, as it must after a takeover. */
public final class NotRegisteredException extends RuntimeException {
  private static final long serialVersionUID = 1;
}

package io.weft.proxy;

/** Something that is open on a client's connection: a request or a tunnel. */
interface Transfer {
  /** Ends the transfer if it has waited too long. */
  void expire(long now);
}

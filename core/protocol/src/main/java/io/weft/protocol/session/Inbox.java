package io.weft.protocol.session;

import io.weft.api.Refusal;
import java.util.List;

/** The receiving half of a session. It drops messages that have arrived before. */
public final class Inbox {
  private long next;

  /** Returns the messages of a batch that are new. */
  public <T> List<T> accept(long first, List<T> messages) {
    if (first > next) {
      throw Refusal.invalid("message " + next + " of the session is missing");
    }
    int seen = (int) Math.min(next - first, messages.size());
    next += messages.size() - seen;
    return messages.subList(seen, messages.size());
  }
}

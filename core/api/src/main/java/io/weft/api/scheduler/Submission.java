package io.weft.api.scheduler;

import java.util.List;
import java.util.Optional;

/** An app that asks to be admitted. Only the engine implements this. */
public interface Submission {
  String user();

  List<String> groups();

  /** The queue that the user named. */
  Optional<String> requestedQueue();
}

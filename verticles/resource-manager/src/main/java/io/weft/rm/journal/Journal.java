package io.weft.rm.journal;

import io.weft.engine.state.Entry;
import io.weft.engine.state.Image;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Where the engine's entries become durable. */
public interface Journal {
  /** The right to append for one epoch, and all that was committed before it. */
  record Lead(long epoch, List<Image> snapshot) {}

  CompletableFuture<Lead> lead();

  /**
   * Completes once the entries are committed. With none, it confirms the lead. The caller waits for
   * one append before it begins the next, and must give up its state if one fails.
   */
  CompletableFuture<?> append(List<Entry> entries);
}

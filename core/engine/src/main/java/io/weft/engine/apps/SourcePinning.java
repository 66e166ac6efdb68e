package io.weft.engine.apps;

import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.api.Task;
import io.weft.engine.decision.Ledger;
import io.weft.engine.state.App;
import io.weft.engine.state.Entry;
import io.weft.engine.state.SourcePins;
import io.weft.protocol.Pin;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Pins each URL and each image's tag to one content for a whole job, or for a version of a service.
 * The first content that any node reports wins.
 */
public final class SourcePinning {
  private final Ledger ledger;

  public SourcePinning(Ledger ledger) {
    this.ledger = ledger;
  }

  /**
   * Returns the content that the container must get. If nothing is pinned yet, {@code found}
   * becomes the pin.
   */
  public Optional<Pin> pin(ContainerId id, String source, @Nullable Pin found) {
    Container container =
        ledger
            .state()
            .findLive(id)
            .filter(live -> !ledger.state().app(live.app()).hasEnded())
            .orElseThrow(() -> Refusal.notFound(id + " or its app has ended"));
    App app = ledger.state().app(container.app());
    int version = versionOf(app, container.task(), source);
    if (found != null && app.pins().find(version, source).isEmpty()) {
      ledger.quota().requireRoom(app.user(), "a checksum", SourcePins.PIN_BYTES);
      ledger.record(new Entry.SourcePinned(app.id(), version, source, found));
    }
    return app.pins().find(version, source);
  }

  /** A restart reads URLs again, but keeps its image. */
  private static int versionOf(App app, @Nullable Task task, String source) {
    if (task == null) {
      return 1;
    }
    return Pin.isOfImage(source)
        ? app.revisions().originOf(task.name(), task.version())
        : task.version();
  }
}

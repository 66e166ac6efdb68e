package io.weft.engine.state;

import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.protocol.logs.LogBundle;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The bundles that hold one app's collected logs, oldest first. */
public final class AppLogs {
  /**
   * A blob in the format of {@link LogBundle}.
   *
   * @param node the node that all the logs came from, or null for a merged bundle
   * @param first the lowest id of a container in the bundle
   * @param atMillis when the newest of the logs was collected
   */
  public record Bundle(
      String sha256,
      long bytes,
      @Nullable String node,
      ContainerId first,
      ContainerId last,
      long atMillis) {
    public boolean mayHold(Container container) {
      return first.compareTo(container.id()) <= 0
          && last.compareTo(container.id()) >= 0
          && (node == null || node.equals(container.node()));
    }
  }

  /** When and why logs were last removed. */
  public record Removal(long atMillis, String reason) {}

  private List<Bundle> bundles = List.of();
  private @Nullable Removal removal;

  public List<Bundle> bundles() {
    return bundles;
  }

  public @Nullable Removal removal() {
    return removal;
  }

  void apply(Entry.LogsChanged change) {
    Set<String> gone = Set.copyOf(change.dropped());
    bundles =
        Stream.concat(
                bundles.stream().filter(bundle -> !gone.contains(bundle.sha256())),
                change.added().stream())
            .sorted(Comparator.comparingLong(Bundle::atMillis))
            .toList();
    removal = change.removal() == null ? removal : change.removal();
  }
}

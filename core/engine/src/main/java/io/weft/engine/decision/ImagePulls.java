package io.weft.engine.decision;

import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.ContainerState;
import io.weft.api.Image;
import io.weft.api.Launch;
import io.weft.protocol.report.PullReport;
import io.weft.protocol.session.NodeEvent;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * The latest word on each pull that a live container waits for. Nothing here is journaled, because
 * a node reports its pulls again at each join.
 */
public final class ImagePulls {
  private static final int MAX_NOTE_LENGTH = 200;

  private final Map<AppId, NavigableMap<ContainerId, PullReport>> byApp = new HashMap<>();
  private final Map<ContainerId, Long> pulledAtMillis = new HashMap<>();
  private final Ledger ledger;

  ImagePulls(Ledger ledger) {
    this.ledger = ledger;
  }

  /** An app's pulls by container, the oldest first. */
  public SortedMap<ContainerId, PullReport> of(AppId app) {
    return Collections.unmodifiableSortedMap(
        byApp.getOrDefault(app, Collections.emptyNavigableMap()));
  }

  public @Nullable PullReport of(Container container) {
    NavigableMap<ContainerId, PullReport> pulls = byApp.get(container.app());
    return pulls == null ? null : pulls.get(container.id());
  }

  /**
   * About when a container started: when its pull ended if this engine saw that, else its grant.
   */
  public long startMillisOf(Container container) {
    return pulledAtMillis.getOrDefault(container.id(), container.grantedAtMillis());
  }

  public void onPulling(Container container, NodeEvent.Pulling pull) {
    Image image = ledger.state().launchOf(container).map(Launch::image).orElse(null);
    if (image != null && container.state() == ContainerState.GRANTED) {
      String note = StringUtils.abbreviate(pull.note(), MAX_NOTE_LENGTH);
      byApp
          .computeIfAbsent(container.app(), first -> new TreeMap<>())
          .put(
              container.id(),
              new PullReport(image.name(), pull.doneBytes(), pull.totalBytes(), note));
      ledger.publish(container);
    }
  }

  /** Notes that a container is past its pull, if it had one. */
  public void onPrepared(Container container, long nowMillis) {
    if (remove(container)) {
      pulledAtMillis.put(container.id(), nowMillis);
      ledger.publish(container);
    }
  }

  void onEnded(Container container) {
    remove(container);
    pulledAtMillis.remove(container.id());
  }

  private boolean remove(Container container) {
    NavigableMap<ContainerId, PullReport> pulls = byApp.get(container.app());
    if (pulls == null || pulls.remove(container.id()) == null) {
      return false;
    }
    if (pulls.isEmpty()) {
      byApp.remove(container.app());
    }
    return true;
  }
}

package io.weft.nm;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.weft.api.ContainerId;
import io.weft.api.Resources;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** Hands out a node's devices by their ids. Use it on the node's context. */
final class Devices {
  static final String GPU = "gpu";

  private static final long BACKOFF_MILLIS = 100;
  private static final int MAX_TRIES = 100;

  private final Map<ContainerId, Map<String, List<String>>> held = new HashMap<>();
  private final Vertx vertx;
  private final Map<String, List<String>> idsByKind;

  Devices(Vertx vertx, Map<String, List<String>> idsByKind) {
    this.vertx = vertx;
    this.idsByKind = idsByKind;
  }

  /**
   * Takes the devices that a container needs. If too few are free, this waits a while, since a
   * container that was counted as lost during an outage may still be dying.
   */
  Future<Map<String, List<String>>> take(ContainerId holder, Resources size) {
    return take(holder, size, 1);
  }

  void hold(ContainerId holder, Map<String, List<String>> devices) {
    if (!devices.isEmpty()) {
      held.put(holder, devices);
    }
  }

  void release(ContainerId holder) {
    held.remove(holder);
  }

  /**
   * The variables that name a container's devices. A kind of which the container has no device gets
   * an empty list, since an unset variable would mean all devices.
   */
  Map<String, String> variables(Map<String, List<String>> devices) {
    Map<String, String> variables = new TreeMap<>();
    for (String kind : idsByKind.keySet()) {
      String ids = String.join(",", devices.getOrDefault(kind, List.of()));
      variables.put(
          "WEFT_DEVICES_" + kind.toUpperCase(Locale.ROOT).replaceAll("[^A-Z0-9]", "_"), ids);
      if (kind.equals(GPU)) {
        variables.put("CUDA_VISIBLE_DEVICES", ids);
      }
    }
    return variables;
  }

  private Future<Map<String, List<String>>> take(ContainerId holder, Resources size, int tries) {
    Map<String, List<String>> taken = new TreeMap<>();
    for (String kind : size.counts().keySet().stream().filter(idsByKind::containsKey).toList()) {
      List<String> free = new ArrayList<>(idsByKind.get(kind));
      held.values().forEach(other -> free.removeAll(other.getOrDefault(kind, List.of())));
      if (free.size() < size.count(kind)) {
        return tries < MAX_TRIES
            ? vertx.timer(BACKOFF_MILLIS).compose(due -> take(holder, size, tries + 1))
            : Future.failedFuture(
                new IOException(
                    "only "
                        + free.size()
                        + " of the node's devices of the kind "
                        + kind
                        + " are free"));
      }
      taken.put(kind, List.copyOf(free.subList(0, (int) size.count(kind))));
    }
    hold(holder, taken);
    return Future.succeededFuture(taken);
  }
}

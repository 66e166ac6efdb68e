package io.weft.yarn.master;

import static java.util.Objects.requireNonNull;

import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Resources;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * Turns the resource requests of one AM, which are absolute counts, into Weft's asks.
 *
 * <p>A count says how many more containers the AM wants than it has been handed. Containers that
 * are granted but not yet handed over count against it, which YARN's own scheduler forgets. Only
 * the request for {@code *} gives the count: those for hosts and racks describe the same
 * containers.
 */
public final class Demand {
  public static final String ANYWHERE = "*";

  /** What resource requests are grouped by. A lower priority goes first. */
  public record Key(int priority, long requestId, Resources size) {}

  /**
   * One of YARN's resource requests. {@code resourceName} is a host, a rack or {@link #ANYWHERE}.
   * {@code label} may be empty.
   */
  public record Request(Key requestKey, String resourceName, int count, String label) {}

  /** Where containers are asked for and given back. */
  interface Allocator {
    /** Returns the ask's key. */
    String ask(Key requestKey, int count, Set<String> locations, String label);

    void cancel(String askKey);

    void release(ContainerId container);
  }

  /** The state of the requests that share one key. */
  private static final class Pending {
    final Set<String> locations = new TreeSet<>();

    /** How many containers each open ask has left, by the ask's key. */
    final Map<String, Integer> asks = new LinkedHashMap<>();

    final Deque<Container> granted = new ArrayDeque<>();
    String label = "";
    int outstanding;
  }

  private final Map<Key, Pending> pendingByKey = new LinkedHashMap<>();
  private final Map<String, Key> keysByAsk = new HashMap<>();
  private final Allocator allocator;

  Demand(Allocator allocator) {
    this.allocator = allocator;
  }

  void update(List<Request> resourceRequests) {
    for (Request request : resourceRequests) {
      Pending pending = pendingByKey.computeIfAbsent(request.requestKey(), first -> new Pending());
      if (request.resourceName().equals(ANYWHERE)) {
        pending.outstanding = Math.max(0, Math.min(Ask.MAX_COUNT, request.count()));
        pending.label = request.label();
      } else if (request.count() > 0) {
        pending.locations.add(request.resourceName());
      } else {
        pending.locations.remove(request.resourceName());
      }
    }
    resourceRequests.stream().map(Request::requestKey).distinct().forEach(this::reconcile);
  }

  /**
   * Holds a granted container for the next response. Returns false if its ask is not open, as when
   * the ask was cancelled while the grant was on its way.
   */
  boolean onGranted(Container container) {
    String askKey = requireNonNull(container.ask());
    Key requestKey = keysByAsk.get(askKey);
    if (requestKey == null) {
      return false;
    }
    Pending pending = requireNonNull(pendingByKey.get(requestKey));
    pending.granted.add(container);
    if (pending.asks.merge(askKey, -1, Integer::sum) == 0) {
      pending.asks.remove(askKey);
      keysByAsk.remove(askKey);
    }
    return true;
  }

  /** Returns true if the AM was not yet handed this container. Another is then asked for. */
  boolean withdraw(ContainerId container) {
    for (Map.Entry<Key, Pending> pending : pendingByKey.entrySet()) {
      if (pending.getValue().granted.removeIf(each -> each.id().equals(container))) {
        reconcile(pending.getKey());
        return true;
      }
    }
    return false;
  }

  List<Container> handOver() {
    List<Container> all = new ArrayList<>();
    for (Pending pending : pendingByKey.values()) {
      pending.outstanding -= pending.granted.size();
      all.addAll(pending.granted);
      pending.granted.clear();
    }
    pendingByKey.values().removeIf(pending -> pending.outstanding == 0);
    return all;
  }

  void clear() {
    List.copyOf(pendingByKey.keySet())
        .forEach(requestKey -> update(List.of(new Request(requestKey, ANYWHERE, 0, ""))));
    pendingByKey.clear();
  }

  /**
   * Makes the open asks match the count. An ask never changes, so to lower the count this cancels
   * asks and makes a smaller one.
   */
  private void reconcile(Key requestKey) {
    Pending pending = requireNonNull(pendingByKey.get(requestKey));
    while (pending.granted.size() > pending.outstanding) {
      allocator.release(pending.granted.removeLast().id());
    }
    int missing =
        pending.outstanding
            - pending.granted.size()
            - pending.asks.values().stream().mapToInt(Integer::intValue).sum();
    List<String> askKeys = new ArrayList<>(pending.asks.keySet());
    while (missing < 0) {
      String newest = askKeys.remove(askKeys.size() - 1);
      missing += requireNonNull(pending.asks.remove(newest));
      keysByAsk.remove(newest);
      allocator.cancel(newest);
    }
    if (missing > 0) {
      String askKey = allocator.ask(requestKey, missing, pending.locations, pending.label);
      pending.asks.put(askKey, missing);
      keysByAsk.put(askKey, requestKey);
    }
  }
}

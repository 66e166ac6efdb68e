package io.weft.engine.scheduling;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.Resources;
import io.weft.api.Task;
import io.weft.engine.state.Node;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps services' room through crashes, updates and drains. An instance that replaces another has
 * had its turn already, so it goes ahead of every line. Only what it needs beyond its predecessor's
 * size waits for its app's turn. None of this is journaled.
 */
final class Replacements {
  /** Room that has just come free belongs to the instance that left it, so that one looks first. */
  private static final Comparator<Replacement> LAST_TO_END_FIRST =
      Comparator.comparing(
          each -> requireNonNullElse(each.need().holder().endedAtMillis(), Long.MIN_VALUE),
          Comparator.reverseOrder());

  private final NavigableMap<AppId, Map<SlotNeed.Key, Replacement>> byApp = new TreeMap<>();
  private final Set<AppId> changedApps = new LinkedHashSet<>();
  private final Set<String> changedNodes = new LinkedHashSet<>();
  private final Set<String> drainingNodes = new HashSet<>();
  private final SchedulerContext context;

  Replacements(SchedulerContext context) {
    this.context = context;
    context.state.nodes().stream()
        .filter(Node::isDraining)
        .map(Node::id)
        .forEach(drainingNodes::add);
  }

  /** Call it before the app's {@link SchedulerApp} is updated, which may leave its queue then. */
  void appChanged(AppId id) {
    SchedulerApp app = context.apps.find(id);
    if (app != null && (app.state.hasEnded() || !app.isCurrent())) {
      of(id).forEach(Replacement::close);
      byApp.remove(id);
      app.unasked = List.of();
    }
    readAgain(id);
  }

  void nodeChanged(String id) {
    if (!byApp.isEmpty()) {
      changedNodes.add(id);
    }
    Node node = context.state.findNode(id).orElse(null);
    boolean drains = node != null && node.isDraining();
    // The start or the end of a drain changes what a singleton needs, and nothing in its app.
    if ((drains ? drainingNodes.add(id) : drainingNodes.remove(id)) && node != null) {
      context.state.heldOn(node).forEach(container -> readAgain(container.app()));
    }
  }

  /** Takes in those changes. Call it before anything is granted. */
  void catchUp() {
    if (changedApps.isEmpty() && changedNodes.isEmpty()) {
      return;
    }
    Set<Replacement> due = new LinkedHashSet<>();
    changedApps.forEach(id -> read(id, due));
    for (Replacement each : all()) {
      if (each.concerns(changedNodes)) {
        due.add(each);
      }
    }
    changedApps.clear();
    changedNodes.clear();
    due.stream().sorted(LAST_TO_END_FIRST).forEach(Replacement::keep);
  }

  /** Finds seats, and grants the asks whose seat is certain. Returns how many it granted. */
  int serve(BiConsumer<Replacement, SchedulerNode> grant, long nowMillis) {
    int granted = 0;
    for (AppId id : byApp.isEmpty() ? List.<AppId>of() : List.copyOf(byApp.keySet())) {
      Set<String> crowdedOut = new HashSet<>();
      for (Replacement each : of(id)) {
        if (each.isSeeking()) {
          seek(each, crowdedOut, nowMillis);
        }
        SchedulerNode node = each.admit(nowMillis);
        if (node != null) {
          grant.accept(each, node);
          granted++;
        }
      }
      noteUnasked(id);
    }
    catchUp();
    return granted;
  }

  /** Call it when one of an app's asks has been granted, by whatever right. */
  void granted(SchedulerApp app, Task task) {
    Map<SlotNeed.Key, Replacement> its = byApp.isEmpty() ? null : byApp.get(app.id());
    Replacement done = its == null ? null : its.remove(SlotNeed.Key.of(task));
    if (done != null) {
      done.close();
      changedApps.add(app.id());
    }
  }

  /**
   * Returns whether an instance has to stop for its successor to start, and that successor is then
   * certain of its room. The room is held from here on, so the caller must stop the instance.
   */
  boolean makeWay(Container instance, long nowMillis) {
    Replacement next = find(instance).orElse(null);
    if (next == null || next.need().successor() == null) {
      return false;
    }
    if (next.isSeeking()) {
      seek(next, new HashSet<>(), nowMillis);
    }
    if (next.need().holderLeavesFirst()) {
      return next.isCertain();
    }
    return !next.isCertain() && maySecure(next) && next.secureInPlaceOfHolder(nowMillis);
  }

  /** Whether an instance that is no longer wanted has the room that another slot waits for. */
  boolean isInTheWay(Container surplus) {
    SchedulerNode node = requireNonNull(context.nodes.find(surplus.node()));
    Resources free = node.spare().plus(surplus.resources());
    String service = requireNonNull(surplus.task()).name();
    return of(surplus.app()).stream()
        .filter(each -> each.isSeeking() && each.need().ask() != null && !each.need().grows())
        .filter(each -> each.need().task().name().equals(service))
        .map(each -> each.request().shape)
        .anyMatch(shape -> node.couldTake(shape) && shape.size().fitsIn(free));
  }

  /** The replacement of the slot that this container holds or held last. */
  Optional<Replacement> find(Container holder) {
    return Optional.ofNullable(byApp.get(holder.app()))
        .map(its -> its.get(SlotNeed.Key.of(requireNonNull(holder.task()))))
        .filter(each -> each.need().holder().id().equals(holder.id()));
  }

  /** A copy. */
  List<Replacement> of(AppId app) {
    return List.copyOf(byApp.getOrDefault(app, Map.of()).values());
  }

  private void readAgain(AppId id) {
    if (context.state.findApp(id).filter(state -> state.spec().hasServices()).isPresent()) {
      changedApps.add(id);
    }
  }

  private List<Replacement> all() {
    List<Replacement> all = new ArrayList<>();
    byApp.values().forEach(its -> all.addAll(its.values()));
    return all;
  }

  private void read(AppId id, Set<Replacement> due) {
    SchedulerApp app = context.apps.find(id);
    if (app == null) {
      return;
    }
    Map<SlotNeed.Key, Replacement> before = byApp.getOrDefault(id, new LinkedHashMap<>());
    Map<SlotNeed.Key, Replacement> now = new LinkedHashMap<>();
    SlotNeed.of(app.state, context)
        .forEach(
            (key, need) -> {
              Replacement known = before.remove(key);
              Replacement each = known == null ? new Replacement(app, context, need) : known;
              if (known == null || !known.need().equals(need)) {
                each.update(need);
                due.add(each);
              }
              now.put(key, each);
            });
    before.values().forEach(Replacement::close);
    if (now.isEmpty()) {
      byApp.remove(id);
    } else {
      byApp.put(id, now);
    }
    noteUnasked(id);
  }

  /** Lets ranks and preemption count what the app needs and cannot ask for yet. */
  private void noteUnasked(AppId id) {
    SchedulerApp app = requireNonNull(context.apps.find(id));
    List<PendingRequest> unasked =
        of(id).stream().filter(Replacement::isUnasked).map(Replacement::request).toList();
    if (!unasked.equals(app.unasked)) {
      app.unasked = unasked;
      context.apps.read(app);
    }
  }

  /** Where one instance of a service has found no node, its others need not search as well. */
  private void seek(Replacement next, Set<String> crowdedOut, long nowMillis) {
    String service = next.need().task().name();
    if (maySecure(next)
        && (next.secureNearby()
            || (!crowdedOut.contains(service) && next.secureAnywhere(nowMillis)))) {
      return;
    }
    if (next.need().grows() && !isAheadOf(context.queues.first(context.shapes.all()), next)) {
      next.stopCollecting();
    } else if (!crowdedOut.contains(service) && !next.collect(nowMillis)) {
      crowdedOut.add(service);
    }
  }

  /** One that grows may still have what nobody ahead of it can use. */
  private boolean maySecure(Replacement next) {
    return !next.need().grows() || isAheadOf(context.queues.first(context.nodes.fitting()), next);
  }

  private static boolean isAheadOf(@Nullable PendingRequest first, Replacement next) {
    return first == null || first.app.equals(next.app) || QueueTree.isAhead(next.app, first.app);
  }
}

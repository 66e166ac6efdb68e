package io.weft.engine.scheduling;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.Resources;
import io.weft.api.Task;
import io.weft.engine.state.InstanceSlot;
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
 * Keeps a service's room through crashes, updates and drains, with one {@link Replacement} for each
 * slot that needs it.
 *
 * <p>An instance that replaces another has had its turn already, so it is served before all queues.
 * Only what it needs beyond its predecessor's size waits for its app's turn; otherwise an update
 * would be a way around the queues. None of this is journaled: {@link SlotNeed} derives it from the
 * state.
 */
final class Replacements {
  /**
   * Room that has just come free belongs to the instance that left it, so that instance's slot is
   * refreshed first.
   */
  private static final Comparator<Replacement> LAST_TO_END_FIRST =
      Comparator.comparing(
          each -> requireNonNullElse(each.need().holder().endedAtMillis(), Long.MIN_VALUE),
          Comparator.reverseOrder());

  private final NavigableMap<AppId, Map<InstanceSlot.Key, Replacement>> byApp = new TreeMap<>();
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

  /**
   * Call this before the {@link SchedulerApp} is updated, since the update may take the app out of
   * its queue.
   */
  void onAppChanged(AppId id) {
    SchedulerApp app = context.apps.find(id);
    if (app != null && (app.state.hasEnded() || !app.isCurrent())) {
      of(id).forEach(Replacement::close);
      byApp.remove(id);
      app.unasked = List.of();
    }
    markChanged(id);
  }

  void onNodeChanged(String id) {
    if (!byApp.isEmpty()) {
      changedNodes.add(id);
    }
    Node node = context.state.findNode(id).orElse(null);
    boolean drains = node != null && node.isDraining();
    // The start or end of a drain changes what a singleton needs, without any change to its app.
    if ((drains ? drainingNodes.add(id) : drainingNodes.remove(id)) && node != null) {
      context.state.heldOn(node).forEach(container -> markChanged(container.app()));
    }
  }

  /**
   * Applies the changes to apps and nodes that were noted. Call this before anything is granted.
   */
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
    due.stream().sorted(LAST_TO_END_FIRST).forEach(Replacement::refresh);
  }

  /** Seeks targets, and grants the asks whose target is secured. Returns how many it granted. */
  int serve(BiConsumer<Replacement, SchedulerNode> grant, long nowMillis) {
    int granted = 0;
    // An instance gets its own fixed port back before any other may look for one.
    for (Replacement each : byApp.isEmpty() ? List.<Replacement>of() : all()) {
      if (each.isSeeking() && !each.need().serving().fixedPorts().isEmpty() && maySecure(each)) {
        each.secureNearby();
      }
    }
    for (AppId id : byApp.isEmpty() ? List.<AppId>of() : List.copyOf(byApp.keySet())) {
      Set<String> servicesWithoutNode = new HashSet<>();
      for (Replacement each : of(id)) {
        if (each.isSeeking()) {
          seek(each, servicesWithoutNode, nowMillis);
        }
        SchedulerNode node = each.admit(nowMillis);
        if (node != null) {
          grant.accept(each, node);
          granted++;
        }
      }
      refreshUnasked(id);
    }
    catchUp();
    return granted;
  }

  /** Call this when any ask of an app is granted, whether through a replacement or not. */
  void onGranted(SchedulerApp app, Task task) {
    Map<InstanceSlot.Key, Replacement> slots = byApp.isEmpty() ? null : byApp.get(app.id());
    Replacement done = slots == null ? null : slots.remove(InstanceSlot.Key.of(app.state, task));
    if (done != null) {
      done.close();
      changedApps.add(app.id());
    }
  }

  /**
   * Returns whether an instance has to stop for its successor to start, and the successor then has
   * a secured target. The room is held from here on, so the caller must stop the instance.
   */
  boolean makeWay(Container instance, long nowMillis) {
    Replacement next = find(instance).orElse(null);
    if (next == null || next.need().successor() == null || next.hasOutgrownAsk()) {
      return false;
    }
    if (next.isSeeking()) {
      seek(next, new HashSet<>(), nowMillis);
    }
    if (next.need().holderLeavesFirst()) {
      return next.isSecured();
    }
    return !next.isSecured() && maySecure(next) && next.secureInPlaceOfHolder(nowMillis);
  }

  /** Whether a surplus instance occupies room that another slot of its service waits for. */
  boolean isInTheWay(Container surplus) {
    SchedulerNode node = requireNonNull(context.nodes.find(surplus.node()));
    Resources free = node.spare().plus(surplus.resources());
    InstanceSlot.Key slot = keyOf(surplus);
    return of(surplus.app()).stream()
        .filter(each -> each.isSeeking() && each.need().ask() != null && !each.need().grows())
        .filter(each -> keyOf(each.need().holder()).isInGroupOf(slot) && !each.hasOutgrownAsk())
        .map(Replacement::request)
        .filter(
            next ->
                node.id()
                    .equals(
                        requireNonNullElse(
                            InstanceConstraints.of(next, context).onlyNode(), node.id())))
        .anyMatch(next -> node.fitsWhenEmpty(next.shape) && next.shape.size().fitsIn(free));
  }

  /** The replacement of the slot that this container holds or held last. */
  Optional<Replacement> find(Container holder) {
    return Optional.ofNullable(byApp.get(holder.app()))
        .map(slots -> slots.get(keyOf(holder)))
        .filter(each -> each.need().holder().id().equals(holder.id()));
  }

  /** Returns a copy, so the caller may grant or close replacements while it iterates. */
  List<Replacement> of(AppId app) {
    return List.copyOf(byApp.getOrDefault(app, Map.of()).values());
  }

  private InstanceSlot.Key keyOf(Container instance) {
    return InstanceSlot.Key.of(context.state.app(instance.app()), requireNonNull(instance.task()));
  }

  private void markChanged(AppId id) {
    if (context.state.findApp(id).filter(state -> state.spec().hasServices()).isPresent()) {
      changedApps.add(id);
    }
  }

  private List<Replacement> all() {
    List<Replacement> all = new ArrayList<>();
    byApp.values().forEach(slots -> all.addAll(slots.values()));
    return all;
  }

  private void read(AppId id, Set<Replacement> due) {
    SchedulerApp app = context.apps.find(id);
    if (app == null) {
      return;
    }
    Map<InstanceSlot.Key, Replacement> before = byApp.getOrDefault(id, new LinkedHashMap<>());
    Map<InstanceSlot.Key, Replacement> now = new LinkedHashMap<>();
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
    refreshUnasked(id);
  }

  /** Lets ranks and preemption count what the app needs and cannot ask for yet. */
  private void refreshUnasked(AppId id) {
    SchedulerApp app = requireNonNull(context.apps.find(id));
    List<PendingRequest> unasked =
        of(id).stream().filter(Replacement::isUnasked).map(Replacement::request).toList();
    if (!unasked.equals(app.unasked)) {
      app.unasked = unasked;
      context.apps.refresh(app);
    }
  }

  /**
   * Secures a target, or else collects room. Once one instance of a service has found no node, the
   * service's other instances skip the search, unless each is bound to a node of its own.
   */
  private void seek(Replacement next, Set<String> servicesWithoutNode, long nowMillis) {
    Task task = next.need().task();
    boolean bound = !next.need().serving().volumes().isEmpty() || next.app.state.runsPerNode(task);
    String group = next.app.state.isCanary(task) ? task.name() + "/canary" : task.name();
    String service = bound ? group + "/" + task.index() : group;
    if (maySecure(next)
        && (next.secureNearby()
            || (!servicesWithoutNode.contains(service) && next.secureAnywhere(nowMillis)))) {
      return;
    }
    if (next.need().grows() && !isAheadOf(context.queues.first(context.shapes.all()), next)) {
      next.stopCollecting();
    } else if (!servicesWithoutNode.contains(service) && !next.collect(nowMillis)) {
      servicesWithoutNode.add(service);
    }
  }

  /**
   * A successor that grows must wait its turn, but may take room that no request ahead of it can
   * use.
   */
  private boolean maySecure(Replacement next) {
    return !next.need().grows() || isAheadOf(context.queues.first(context.nodes.fitting()), next);
  }

  private static boolean isAheadOf(@Nullable PendingRequest first, Replacement next) {
    return first == null || first.app.equals(next.app) || QueueTree.isAhead(next.app, first.app);
  }
}

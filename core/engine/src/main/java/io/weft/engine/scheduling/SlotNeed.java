package io.weft.engine.scheduling;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import io.weft.api.Container;
import io.weft.api.Launch;
import io.weft.api.Placement;
import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.api.Revision;
import io.weft.api.ServiceSpec;
import io.weft.api.Serving;
import io.weft.api.Task;
import io.weft.engine.state.App;
import io.weft.engine.state.Asks;
import io.weft.engine.state.InstanceGroup;
import io.weft.engine.state.InstanceSlot;
import io.weft.engine.state.Node;
import io.weft.engine.state.NodeNeeds;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The room that one slot of a service needs beyond what its instance runs in. It is derived from
 * the state alone, so a new engine finds the same needs.
 *
 * @param holder the slot's present or last instance, which may have ended
 * @param entitled the size that the slot has a right to: the larger of the holder's size and that
 *     of the version which a revert would bring back
 * @param successor the shape of the next instance, or null if the holder may stay
 * @param placement where the next instance may go
 * @param serving the next instance's ports and volumes
 * @param ask the master's open ask for the next instance, once it has made one
 * @param holderLeavesFirst whether the holder ends before the next instance starts, which can then
 *     use its room
 */
record SlotNeed(
    Container holder,
    Resources entitled,
    @Nullable Shape successor,
    Placement placement,
    Serving serving,
    Asks.@Nullable Progress ask,
    boolean holderLeavesFirst) {

  /**
   * The needs of an app's slots, in the spec's order. There are none if all instances run as
   * specified.
   */
  static Map<InstanceSlot.Key, SlotNeed> of(App app, SchedulerContext context) {
    Map<InstanceSlot.Key, Asks.Progress> asks = new HashMap<>();
    app.asks().heads().stream()
        .flatMap(Asks.Progress::sameKind)
        .forEach(ask -> asks.put(InstanceSlot.Key.of(app, ask.nextTask()), ask));
    Map<InstanceSlot.Key, SlotNeed> needs = new LinkedHashMap<>();
    Set<InstanceSlot.Key> unsettled = unsettledSlots(app);
    unsettled.addAll(asks.keySet());
    if (unsettled.isEmpty()) {
      return needs;
    }
    for (InstanceSlot slot :
        InstanceSlot.of(app, task -> unsettled.contains(InstanceSlot.Key.of(app, task)))) {
      InstanceSlot.Key key = InstanceSlot.Key.of(app, slot.task());
      of(slot, asks.get(key), app, context).ifPresent(need -> needs.put(key, need));
    }
    return needs;
  }

  /**
   * The slots that may have a need without an ask: those of a service whose instances stop first,
   * and those with a container that is not staying or that a revert would replace. This runs after
   * every change to the app, so the other slots of a large service must cost next to nothing.
   */
  private static Set<InstanceSlot.Key> unsettledSlots(App app) {
    Revision accepted = app.revisions().accepted();
    Map<String, Integer> acceptedVersions =
        accepted == null
            ? Map.of()
            : accepted.spec().services().stream()
                .collect(toMap(ServiceSpec::name, accepted::versionOf));
    Set<String> stoppingFirst =
        InstanceGroup.of(app).stream()
            .map(InstanceGroup::service)
            .filter(service -> service.singleton() || service.replacesInPlace())
            .map(ServiceSpec::name)
            .collect(toSet());
    Set<InstanceSlot.Key> unsettled = new HashSet<>();
    for (Container container : app.containers().all()) {
      Task task = container.task();
      if (task != null
          && (!InstanceSlot.isStaying(container)
              || stoppingFirst.contains(task.name())
              || acceptedVersions.getOrDefault(task.name(), task.version()) != task.version())) {
        unsettled.add(InstanceSlot.Key.of(app, task));
      }
    }
    return unsettled;
  }

  private static Optional<SlotNeed> of(
      InstanceSlot slot, Asks.@Nullable Progress ask, App app, SchedulerContext context) {
    if (slot.hasGivenUpRoom()) {
      return Optional.empty();
    }
    Container holder = slot.holder();
    ServiceSpec service = slot.group().service();
    boolean stays = InstanceSlot.isStaying(holder);
    boolean outdated = slot.task().version() != slot.group().version();
    boolean leavesFirst =
        !stays || mustStopFirst(service, outdated, context.state.node(holder.node()));
    Resources held = context.policy.counted(holder.resources());
    Resources entitled = held.max(context.policy.counted(sizeOnRevert(slot, app, context)));
    Placement placement = ask == null ? service.placement() : ask.ask().placement();
    Serving serving =
        Optional.ofNullable(ask)
            .map(open -> open.ask().launch())
            .map(Launch::serving)
            .orElse(service.serving());
    if (ask == null && !leavesFirst) {
      return entitled.equals(held)
          ? Optional.empty()
          : Optional.of(new SlotNeed(holder, entitled, null, placement, serving, null, false));
    }
    Resources size =
        ask != null ? ask.size() : outdated ? rounded(service, app, context) : holder.resources();
    NodeNeeds needs = ask == null ? NodeNeeds.of(app, service) : NodeNeeds.of(app, ask.ask());
    Shape successor = new Shape(context.policy.counted(size), context.shapes.shared(needs), false);
    return Optional.of(
        new SlotNeed(holder, entitled, successor, placement, serving, ask, leavesFirst));
  }

  /** An instance that is bound to its node has nowhere to go in a drain, and so serves on. */
  private static boolean mustStopFirst(ServiceSpec service, boolean outdated, Node node) {
    return service.replacesInPlace()
        ? outdated
        : service.singleton() && (outdated || node.isDraining());
  }

  /**
   * The size of the instance that a revert would start. It is nothing while an older instance still
   * runs beside the holder, as beside a canary, since that instance has the room.
   */
  private static Resources sizeOnRevert(InstanceSlot slot, App app, SchedulerContext context) {
    Revision accepted = app.revisions().accepted();
    if (accepted == null
        || slot.group().canary()
        || slot.containers().stream().filter(each -> each.exit() == null).count() > 1) {
      return Resources.NONE;
    }
    return accepted
        .spec()
        .service(slot.group().service().name())
        .filter(
            acceptedService ->
                acceptedService.perNode() || slot.index() < acceptedService.instances())
        .filter(acceptedService -> accepted.versionOf(acceptedService) != slot.task().version())
        .map(acceptedService -> rounded(acceptedService, app, context))
        .orElse(Resources.NONE);
  }

  private static Resources rounded(ServiceSpec service, App app, SchedulerContext context) {
    try {
      return context.policy.round(app.queue(), service.resources());
    } catch (Refusal refusal) {
      return service.resources(); // The master gets the refusal when it asks.
    }
  }

  /** A task of this slot. */
  Task task() {
    return requireNonNull(holder.task());
  }

  /** Whether the next instance takes more than the slot has a right to. */
  boolean grows() {
    return successor != null && !successor.size().fitsIn(entitled);
  }
}

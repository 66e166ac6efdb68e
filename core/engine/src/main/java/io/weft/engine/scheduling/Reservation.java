package io.weft.engine.scheduling;

import io.weft.api.Container;
import io.weft.api.Resources;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;

/**
 * Collects room on some nodes for one container or one gang.
 *
 * <p>While it needs containers to end that were there before it, others may use whatever it will
 * not need then. Once it needs only those newcomers to end, it lets no more in. So it is met at the
 * latest when the older containers have ended, and until then little stands idle.
 */
final class Reservation {
  /** One of its nodes, by what would be free there if the older or the newer tasks were gone. */
  private record Outlook(SchedulerNode room, Resources withoutOlder, Resources withoutNewer) {}

  final PendingRequest request;
  final List<SchedulerNode> nodes;
  private final ClusterState state;
  private final long firstNewcomer;
  private final int mostPerRoom;

  Reservation(
      PendingRequest request, List<SchedulerNode> nodes, int mostPerRoom, ClusterState state) {
    this.request = request;
    this.nodes = nodes;
    this.mostPerRoom = mostPerRoom;
    this.state = state;
    this.firstNewcomer = state.nextContainerId(0).number();
  }

  /**
   * What a node has beside the containers that never end by themselves, and the room that is held
   * for their successors.
   */
  static Resources attainable(SchedulerNode node, ClusterState state) {
    return state.heldOn(node.node).stream()
        .filter(each -> isLasting(each, state))
        .map(Container::resources)
        .reduce(node.capacity().minus(node.held.all()), Resources::minus);
  }

  /** A room for each member, if all fit now, and otherwise none. */
  List<SchedulerNode> seats() {
    List<SchedulerNode> seats = new ArrayList<>();
    nodes.forEach(node -> seats.addAll(Collections.nCopies(seatsIn(node, node.unclaimed()), node)));
    return seats.size() < request.members() ? List.of() : seats.subList(0, request.members());
  }

  /** Sets what each of its rooms leaves for others. Returns false if they can no longer meet it. */
  boolean plan() {
    List<Outlook> outlooks = new ArrayList<>(nodes.stream().map(this::outlook).toList());
    boolean closing = seats(outlooks, Outlook::withoutNewer) >= request.members();
    Function<Outlook, Resources> prospect = closing ? Outlook::withoutNewer : Outlook::withoutOlder;
    // It counts on the fullest nodes for as long as it can, which leaves the gaps to others.
    outlooks.sort(
        Comparator.comparingInt(
            each -> seatsIn(each.room(), each.room().unclaimed()) * (closing ? -1 : 1)));
    int left = request.members();
    for (Outlook each : outlooks) {
      int seats = Math.min(left, seatsIn(each.room(), prospect.apply(each)));
      left -= seats;
      Resources basis = closing ? each.room().unclaimed() : each.withoutOlder();
      each.room().ceiling = seats == 0 ? null : basis.minus(request.shape.size().times(seats));
    }
    return left == 0;
  }

  private Outlook outlook(SchedulerNode node) {
    Resources withoutOlder = node.node.free().minus(node.held.all());
    Resources withoutNewer = withoutOlder;
    for (Container container : state.heldOn(node.node)) {
      if (isLasting(container, state)) {
        continue;
      }
      if (container.id().number() < firstNewcomer) {
        withoutOlder = withoutOlder.plus(container.resources());
      } else {
        withoutNewer = withoutNewer.plus(container.resources());
      }
    }
    return new Outlook(node, withoutOlder, withoutNewer);
  }

  private int seats(List<Outlook> outlooks, Function<Outlook, Resources> prospect) {
    return outlooks.stream().mapToInt(each -> seatsIn(each.room(), prospect.apply(each))).sum();
  }

  private int seatsIn(SchedulerNode node, Resources amount) {
    return node.couldTake(request.shape) ? Math.min(mostPerRoom, request.shape.timesIn(amount)) : 0;
  }

  private static boolean isLasting(Container container, ClusterState state) {
    App app = state.app(container.app());
    return container.stopCause() == null
        && !app.hasEnded()
        && (container.task() == null || app.spec().hasServices());
  }
}

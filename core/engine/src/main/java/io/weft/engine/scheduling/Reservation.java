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
 * Collects room on some nodes for one container or one gang, and lets other requests use what it
 * can spare meanwhile.
 *
 * <p>The <i>older</i> containers on a node were there before the reservation, and the <i>newer</i>
 * ones came after it. At first the reservation waits for the older ones, and other requests may use
 * whatever it will not need when those have ended. As soon as the end of the newer ones would be
 * enough, it <i>closes</i>, and lets in nothing that takes the room it needs. So it is met at the
 * latest when the older containers have ended, and until then little stands idle.
 *
 * <p>For example, 6 GiB are reserved on a node of 8 GiB, where older tasks hold 5 GiB. Newer tasks
 * may take 2 GiB, and do. When older tasks of 3 GiB have ended, the reservation closes, and it is
 * met as soon as any 2 GiB more come free.
 */
final class Reservation {
  /** What would be free on a node if its older tasks, or its newer tasks, had ended. */
  private record Forecast(SchedulerNode node, Resources withoutOlder, Resources withoutNewer) {}

  final PendingRequest request;
  final List<SchedulerNode> nodes;
  private final ClusterState state;
  private final long firstNewerContainer;
  private final int maxPerNode;

  Reservation(
      PendingRequest request, List<SchedulerNode> nodes, int maxPerNode, ClusterState state) {
    this.request = request;
    this.nodes = nodes;
    this.maxPerNode = maxPerNode;
    this.state = state;
    this.firstNewerContainer = state.nextContainerId(0).number();
  }

  /**
   * The most that waiting can free on a node: its capacity, less the containers that never end by
   * themselves and the room that is held for replacements.
   */
  static Resources attainable(SchedulerNode node, ClusterState state) {
    return state.heldOn(node.node).stream()
        .filter(each -> isLasting(each, state))
        .map(Container::resources)
        .reduce(node.capacity().minus(node.held.all()), Resources::minus);
  }

  /** A node for each container of the gang if all fit now, and otherwise an empty list. */
  List<SchedulerNode> nodesIfAllFit() {
    List<SchedulerNode> chosen = new ArrayList<>();
    nodes.forEach(
        node -> chosen.addAll(Collections.nCopies(countIn(node, node.unpromised()), node)));
    return chosen.size() < request.gangSize() ? List.of() : chosen.subList(0, request.gangSize());
  }

  /**
   * Sets each node's ceiling, which is what other requests may take there. Returns false if the
   * nodes can no longer meet the request.
   */
  boolean plan() {
    List<Forecast> forecasts = new ArrayList<>(nodes.stream().map(this::forecast).toList());
    boolean closed = total(forecasts, Forecast::withoutNewer) >= request.gangSize();
    Function<Forecast, Resources> expected =
        closed ? Forecast::withoutNewer : Forecast::withoutOlder;
    // While open, count on the fullest nodes, which leaves the free room on the rest to other
    // requests. Once closed, count on the emptiest.
    forecasts.sort(
        Comparator.comparingInt(
            each -> countIn(each.node(), each.node().unpromised()) * (closed ? -1 : 1)));
    int left = request.gangSize();
    for (Forecast each : forecasts) {
      int count = Math.min(left, countIn(each.node(), expected.apply(each)));
      left -= count;
      Resources basis = closed ? each.node().unpromised() : each.withoutOlder();
      each.node().ceiling = count == 0 ? null : basis.minus(request.shape.size().times(count));
    }
    return left == 0;
  }

  private Forecast forecast(SchedulerNode node) {
    Resources withoutOlder = node.node.free().minus(node.held.all());
    Resources withoutNewer = withoutOlder;
    for (Container container : state.heldOn(node.node)) {
      if (isLasting(container, state)) {
        continue;
      }
      if (container.id().number() < firstNewerContainer) {
        withoutOlder = withoutOlder.plus(container.resources());
      } else {
        withoutNewer = withoutNewer.plus(container.resources());
      }
    }
    return new Forecast(node, withoutOlder, withoutNewer);
  }

  private int total(List<Forecast> forecasts, Function<Forecast, Resources> expected) {
    return forecasts.stream().mapToInt(each -> countIn(each.node(), expected.apply(each))).sum();
  }

  private int countIn(SchedulerNode node, Resources amount) {
    return node.fitsWhenEmpty(request.shape)
        ? Math.min(maxPerNode, request.shape.timesIn(amount))
        : 0;
  }

  /** Masters and services' instances do not end by themselves, so waiting for them is useless. */
  private static boolean isLasting(Container container, ClusterState state) {
    App app = state.app(container.app());
    return container.stopCause() == null
        && !app.hasEnded()
        && (container.task() == null || app.spec().hasServices());
  }
}
